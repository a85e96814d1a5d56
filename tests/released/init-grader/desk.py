from ratchet import Conversation, Episode, Outcome


def answer(episode: Episode, message: str) -> Outcome:
    return Outcome(Conversation(episode).say(message).value)
