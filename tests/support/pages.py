"""Follows a page of the docs: writes the files that it shows, and runs its commands."""

import re

from support.project import ROOT

_BLOCK = re.compile(r"(?:`(?P<file>[\w./]+)`:\n\n)?```(?P<kind>\w+)\n(?P<text>.*?)```", re.DOTALL)
_NEXT = "--- next command ---"


def write_files(page, project):
    for block in _BLOCK.finditer((ROOT / "docs" / page).read_text()):
        if block["file"]:
            project.write(block["file"], block["text"])


def run_commands(page, project, **variables):
    """In one shell. Each must exit 0, or as its comment says. Gives each with what it printed."""
    blocks = _BLOCK.finditer((ROOT / "docs" / page).read_text())
    commands = [line for b in blocks if b["kind"] == "sh" for line in b["text"].splitlines()]
    script = "".join(
        f"{command}\n[ $? = {command.partition('# exits ')[2] or 0} ] || exit 1; echo '{_NEXT}'\n"
        for command in commands
    )
    done = project.run("bash", "-c", script, **variables)
    assert done.returncode == 0, done.stdout + done.stderr
    return list(zip(commands, done.stdout.split(_NEXT), strict=False))
