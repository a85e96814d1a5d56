"""Stands for `pip install` of Ratchet: links the tests' own packages into this environment."""

import sys
import sysconfig
from pathlib import Path

commands, packages = Path(sys.argv[1]), Path(sysconfig.get_path("purelib"))
for entry in (commands.parent / packages.relative_to(sys.prefix)).iterdir():
    if "ratchet" not in entry.name and entry.suffix != ".pth":
        (packages / entry.name).symlink_to(entry)
(packages / "ratchet").symlink_to(Path(__file__).parents[2] / "src/ratchet")
Path(sys.executable).with_name("monty").symlink_to(commands / "monty")
for name, module in (("ratchet", "_cli"), ("promptfoo", "_promptfoo.launcher")):
    script = Path(sys.executable).with_name(name)
    script.write_text(f"#!{sys.executable}\nfrom ratchet.{module} import main\nmain()\n")
    script.chmod(0o755)
