"""Changes to files, as a patch that `git apply` takes."""

import difflib
import re
from collections.abc import Mapping
from pathlib import Path

_LINE = re.compile(r".*\n|.+")


def patch(changes: Mapping[Path, tuple[str, str]], root: Path) -> str:
    """Each file has its text before and after. Paths start at `root`."""
    lines: list[str] = []
    for path, texts in changes.items():
        name = path.relative_to(root).as_posix()
        before, after = map(_LINE.findall, texts)
        end = "\t" if " " in name else ""
        lines.append(f"diff --git a/{name} b/{name}\n")
        lines += difflib.unified_diff(before, after, f"a/{name}{end}", f"b/{name}{end}")
    no_ending = "\n\\ No newline at end of file\n"
    return "".join(line if line.endswith("\n") else line + no_ending for line in lines)
