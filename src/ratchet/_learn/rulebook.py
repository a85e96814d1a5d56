"""The ordered list of rules, which changes only when the verifier allows it."""

from collections.abc import Iterator, Sequence
from typing import Any

from ratchet._learn.course import Answers, Mistake, Verifier
from ratchet._rules import sandbox
from ratchet._rules.source import Rule, RuleError

MOST = 10


class RefutedError(RuleError):
    def __init__(self, rule: Rule, counter_example: Mistake) -> None:
        super().__init__(f"The rule {rule.name} is unsafe. {counter_example.problem.detail}")
        self.counter_example = counter_example


class Rulebook:
    def __init__(self, verifier: Verifier, inherited: Sequence[Rule] = ()) -> None:
        self.verifier = verifier
        self.rules = list(inherited)
        self._tables: dict[str, Answers] = {}
        if fault := verifier.counter_example(self._answers([]), self.answers):
            raise RuleError(f"The rules fail verification. {fault.problem.detail}")

    @property
    def answers(self) -> Answers:
        return self._answers(self.rules)

    @property
    def tables(self) -> list[Answers]:
        """What each rule would answer on its own."""
        return [self._table(rule) for rule in self.rules]

    def decides(self, task: Any) -> bool:
        situation = self.verifier.situation(task)
        rules = (rule for rule in self.rules if not rule.is_guard)
        return any(sandbox.answers(rule, [situation]) != [None] for rule in rules)

    def offer(self, rule: Rule) -> None:
        """Put the rule where it does most good, or raise RuleError with a counter-example."""
        old = self.answers
        faults: list[Mistake] = []
        safe = []
        for rules in self._arrangements(rule):
            new = self._answers(rules)
            if fault := self.verifier.counter_example(old, new):
                faults.append(fault)
            elif (merit := self.verifier.merit(new)) > self.verifier.merit(old):
                safe.append((merit, self._pruned(rules, old)))
        if faults and not safe:
            raise RefutedError(rule, faults[0])
        if not (fitting := [each for each in safe if len(each[1]) <= max(MOST, len(self.rules))]):
            why = f"would make more than {MOST} rules" if safe else "improves nothing"
            raise RuleError(f"The rule {rule.name} {why}.")
        self.rules = max(fitting, key=lambda each: (each[0], -len(each[1])))[1]

    def _arrangements(self, rule: Rule) -> Iterator[list[Rule]]:
        """The rule at each place, last place first, and then instead of each other rule.

        It supersedes a rule of the same name, so offering a rule again reorders the list.
        """
        others = [each for each in self.rules if each.name != rule.name]
        for place in reversed(range(len(others) + 1)):
            yield [*others[:place], rule, *others[place:]]
        for place in (at for at, each in enumerate(others) if not each.is_guard):
            yield [*others[:place], rule, *others[place + 1 :]]

    def _pruned(self, rules: list[Rule], old: Answers) -> list[Rule]:
        """Without the rules that neither the merit nor the proof needs."""
        merit = self.verifier.merit(self._answers(rules))
        for rule in (each for each in rules if not each.is_guard):
            fewer = [each for each in rules if each is not rule]
            new = self._answers(fewer)
            if not self.verifier.counter_example(old, new) and self.verifier.merit(new) >= merit:
                return self._pruned(fewer, old)
        return rules

    def _answers(self, rules: Sequence[Rule]) -> Answers:
        answers: Answers = [None] * len(self.verifier.situations)
        for rule in rules:
            later = zip(answers, self._table(rule), strict=True)
            answers = [then if first is None else first for first, then in later]
        return answers

    def _table(self, rule: Rule) -> Answers:
        if rule.is_guard:
            return [None] * len(self.verifier.situations)
        if rule.source not in self._tables:
            self._tables[rule.source] = sandbox.answers(rule, self.verifier.situations)
        return self._tables[rule.source]
