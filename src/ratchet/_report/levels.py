"""The page of `ratchet history`."""

from ratchet._ref.history import History
from ratchet._report import page


def html(history: History) -> str:
    series = {
        label: [
            (number, 100 * each.pass_rates[label])
            for number, each in enumerate(history.commits, 1)
            if label in each.pass_rates
        ]
        for label in history.versions
    }
    return page.render(
        "history.html", tone="plain", history=history, series=series, standin=history.standin
    )
