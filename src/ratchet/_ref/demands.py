"""What a suite asks of an agent, as digests, and how a later suite asks less."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ratchet._results.identity import NOISE, SHARED, vars_without
from ratchet._results.records import Case, is_judged
from ratchet._runner.sources import OF_JUDGES, Sources, named_files
from ratchet._runner.suite import Suite
from ratchet._terminal import listing

_INSTRUCTIONS = ("prefix", "suffix")
_SHORT = 10
_FOR_PEOPLE = re.compile(r"(critical|split|notes?|comments?|description|tags?|owner|ratchet_\w+)$")


@dataclass(frozen=True, slots=True)
class Demand:
    """One case."""

    name: str
    input: str
    checks: Sequence[str]
    """Each with its judge, the case's threshold, and the vars that it names."""
    metadata: Sequence[str]
    """A digest of each entry, as a provider or a check may read any."""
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
        files_of = {
            c: named_files(vars_without(suite.tests[c], SHARED), suite.folder) for c in providers
        }
        readers = Counter(path for paths in files_of.values() for path in paths)
        cases = {}
        for case, names in providers.items():
            # A file that several cases load is the agent's knowledge. One case's is its input.
            own = sorted(_seal(_content(path)) for path in files_of[case] if readers[path] == 1)
            given = _input(suite, case, own), checks_of(suite, case), _metadata(suite, case)
            cases[case.id] = Demand(case.name, *given, case.critical, len(names))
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
            elif then.input != now.input or not {*then.metadata} <= {*now.metadata}:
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
        judged = is_judged(check) and [judge, suite.named_providers([check, judge])]
        return suite.digest([check, judged, named, options, scoring])[:_SHORT]

    return list(map(digest, case.assertions))


def _hooks(suite: Suite) -> str:
    return suite.digest([suite.hooks, [t for t in suite.transforms if t != "undefined"]])[:_SHORT]


def _input(suite: Suite, case: Case, files: Sequence[str]) -> str:
    test = suite.tests[case]
    given = [case.input, vars_without(test, SHARED, NOISE), test.get("providerOutput")]
    return suite.digest([*given, test.get("provider"), files])[:_SHORT]


def _metadata(suite: Suite, case: Case) -> list[str]:
    """A hook may add something new at each launch, so none counts where there is one."""
    aside = ("id", "input", "__promptfoo", *suite.metadata)
    own = (e for e in case.metadata.items() if not (e[0] in aside or _FOR_PEOPLE.match(e[0])))
    return [] if suite.hooks else sorted(suite.digest(entry)[:_SHORT] for entry in own)


def _content(path: Path) -> bytes:
    return path.read_bytes().replace(b"\r\n", b"\n") if path.is_file() else b""


def _seal(content: bytes) -> str:
    return f"{len(content)} {hashlib.sha256(content).hexdigest()[:_SHORT]}"
