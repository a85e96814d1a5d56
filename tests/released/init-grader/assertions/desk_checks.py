from ratchet import Check


def greets(run, given, expected):
    return [Check("greets", "Hello" in run.summary)]
