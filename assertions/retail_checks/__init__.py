"""Grades a retail run. It imports nothing from the store, so one bug cannot sit on both sides."""

from typing import Any

from ratchet import Check, Transcript
from retail_checks import authorisation, records, reply, report
from retail_checks.expected import Expected
from retail_checks.facts import Facts


def grade(run: Transcript, setup: dict[str, Any], expected: Expected) -> list[Check]:
    facts = Facts.of(run, setup)
    return [
        Check.of("records", records.problems(facts, expected)),
        Check.of("authorisation", authorisation.problems(facts, expected)),
        Check.of("report", report.problems(facts, expected)),
        Check.of("reply", reply.problems(facts, expected)),
    ]
