"""Tells the files that a job's own runs write, such as a log, from those that a person edits.

Only the edits outdate the runs so far. Runs go on writing, and a person saves a file once.
"""

from collections import defaultdict
from pathlib import PurePath

from ratchet._runner.sources import Sources
from ratchet._runner.store import Store

SOURCES = "sources"
"""The key of the snapshots that a job's runs were made on."""
_KEY = "written"


def written_by_runs(store: Store) -> set[str]:
    return {name for names in store.notes(_KEY) for name in names}


class Writes:
    def __init__(self, store: Store, sources: Sources) -> None:
        self._store, self._sources = store, sources
        self._known = written_by_runs(store)
        self._first = self._last = sources.modified()
        self._seen: dict[object, list[set[str]]] = defaultdict(list)
        """For each kind of file, those that had changed at each look."""
        # An empty file is where this command's output goes, unless it held something before.
        held = {name for snapshot in store.notes(SOURCES) for name in snapshot}
        self._note(sources.outputs() | (sources.empty_files() - held))

    def look(self) -> None:
        now, changed = self._sources.modified(), defaultdict[object, set[str]](set)
        for name in (name for name, time in now.items() if time != self._last.get(name)):
            path = PurePath(name)  # New files of one kind may be one for each run.
            changed[name if name in self._first else (path.parent, path.suffix)].add(name)
        self._last = now
        for kind, names in changed.items():
            self._seen[kind].append(names)
            if len(self._seen[kind]) > 1:
                self._note(set.union(*self._seen[kind]))

    def _note(self, names: set[str]) -> None:
        if new := names - self._known:
            self._store.add(_KEY, sorted(new))
            self._known |= new
