"""What a suite asks of an agent, as digests, and how a later suite asks less."""

import hashlib
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ratchet._results.identity import NOISE, SHARED, vars_without
from ratchet._results.records import Case, is_judged
from ratchet._runner.sources import OF_JUDGES, Sources
from ratchet._runner.suite import Suite
from ratchet._terminal import listing

_INSTRUCTIONS = ("prefix", "suffix")
_SHORT = 10


@dataclass(frozen=True, slots=True)
class Demand:
    """One case."""

    name: str
    input: str
    checks: Sequence[str]
    """Each with its judge, the case's threshold, and the vars that it names."""
    critical: bool
    providers: int
    """How many run it."""


@dataclass(frozen=True, slots=True)
class Demands:
    cases: Mapping[str, Demand]
    """By id."""
    graders: Mapping[str, str]
    """The size and the digest of each file that a check names, by its path from the config."""
    hooks: str
    """A digest of the extensions and the providers' transforms, which can alter any run."""

    @classmethod
    def of(cls, suite: Suite) -> "Demands":
        providers: dict[Case, set[str]] = defaultdict(set)
        for column, target in suite.targets.items():
            for case in target.steps:
                providers[case].add(column.provider)
        cases = {
            c.id: Demand(c.name, _input(suite, c), checks_of(suite, c), c.critical, len(names))
            for c, names in providers.items()
        }
        files = {os.path.relpath(p, suite.folder): p for p in sorted(Sources(suite).graders())}
        return cls(
            cases, {name: _seal(_content(path)) for name, path in files.items()}, _hooks(suite)
        )

    def weakened_in(self, suite: Suite) -> list[str]:
        """Whether an edit loosens or tightens cannot be told, so each edit counts."""
        found: dict[str, list[str]] = defaultdict(list)
        for then, now in self._pairs(Demands.of(suite)):
            if not now:
                found["Cases removed"].append(then.name)
            elif then.input != now.input:
                found["Cases with another input"].append(then.name)
            elif Counter(then.checks) - Counter(now.checks):
                found["Checks or judges removed or changed"].append(then.name)
            elif then.critical and not now.critical:
                found["Cases no longer critical"].append(then.name)
            elif now.providers < then.providers:
                found["Cases that fewer providers run"].append(then.name)
        for name, seal in self.graders.items():  # To add to the end of a file is free.
            if _seal(_content(suite.folder / name)[: int(seal.split()[0])]) != seal:
                found["Graders changed"].append(name)
        if self.hooks != _hooks(suite):
            found["Hooks or transforms of providers changed"].append(suite.config.name)
        return [f"{what} ({len(names):,}): {listing(names, 10)}" for what, names in found.items()]

    def _pairs(self, later: "Demands") -> Iterator[tuple[Demand, Demand | None]]:
        """A case without an id of its own gets a new one with a new check."""
        by_input: dict[str, list[Demand]] = defaultdict(list)
        for name, demand in later.cases.items():
            by_input[demand.input] += [demand] * (name not in self.cases)
        for name, then in self.cases.items():
            alike = by_input[then.input]
            heirs = [now for now in alike if {*then.checks} <= {*now.checks}] or alike
            yield then, later.cases.get(name) or next(iter(heirs), None)


def checks_of(suite: Suite, case: Case) -> list[str]:
    test = suite.tests[case]
    options = {k: v for k, v in (test.get("options") or {}).items() if k not in _INSTRUCTIONS}
    judge = {name: options.pop(name) for name in OF_JUDGES if name in options}
    judge["env"] = suite.environment
    shared = {name: test["vars"][name] for name in case.metadata.get(SHARED, ())}
    scoring = [test.get("threshold"), test.get("assertScoringFunction")]
    if any(part is not None for part in scoring):  # An easy check that is added lifts the score.
        scoring.append(len(case.assertions))

    def digest(check: Mapping[str, object]) -> str:
        named = {name: value for name, value in shared.items() if name in str(check)}
        return suite.digest([check, is_judged(check) and judge, named, options, scoring])[:_SHORT]

    return list(map(digest, case.assertions))


def _hooks(suite: Suite) -> str:
    return suite.digest([suite.hooks, [t for t in suite.transforms if t != "undefined"]])[:_SHORT]


def _input(suite: Suite, case: Case) -> str:
    test = suite.tests[case]
    given = [case.input, vars_without(test, SHARED, NOISE), test.get("providerOutput")]
    return suite.digest([*given, test.get("provider")])[:_SHORT]


def _content(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""


def _seal(content: bytes) -> str:
    return f"{len(content)} {hashlib.sha256(content).hexdigest()[:_SHORT]}"
