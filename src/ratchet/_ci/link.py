"""Lets Ratchet's environment and the agent's see each other, and changes nothing in the agent's.

Providers need the agent's packages, and may import Ratchet. They get a third, empty environment,
which looks in the agent's first. Ratchet looks in the agent's last, to learn which of its packages
were installed from the repository: each side of a gate must import its own copy of those.
"""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from ratchet._ci.runner import append
from ratchet._promptfoo import install

_LIST_SITES = """
import site, sys
sites = [*site.getsitepackages(), site.getusersitepackages()]
print(ascii([folder for folder in sys.path if folder in sites]))
"""


def main() -> int:
    own, packages = Path(sys.prefix), Path(sysconfig.get_path("purelib"))
    providers, commands = own / "providers", own / "commands"
    sites = subprocess.check_output([os.environ["GATE_PYTHON"], "-Pc", _LIST_SITES], text=True)
    add_agent = f"import site; list(map(site.addsitedir, {sites.strip()}))\n"
    python = str(providers / "bin" / "python")
    name_python = f"import os; os.environ.setdefault('PROMPTFOO_PYTHON', {python!a})\n"

    venv.create(providers, symlinks=True)
    (providers / packages.relative_to(own) / "agent.pth").write_text(f"{add_agent}{packages}\n")
    (packages / "agent.pth").write_text(add_agent + name_python)
    (providers / "bin" / "monty").symlink_to(own / "bin" / "monty")  # The sandbox of the rules.
    commands.mkdir()  # Without `python`, which on the PATH would hide the agent's.
    for name in ("ratchet", "promptfoo"):
        (commands / name).symlink_to(own / "bin" / name)
    folder = install.folder()
    append("GITHUB_OUTPUT", f"commands={commands}\npromptfoo={folder}\nkey={folder.name}\n")
    return 0
