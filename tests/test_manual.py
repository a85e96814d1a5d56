"""The manual's links lead somewhere, and its reference is whole."""

import re

import pytest
from typer.main import get_command

from ratchet._cli import app
from support.project import ROOT

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
REFERENCE = (ROOT / "docs/reference.md").read_text()


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_reference_has_every_command_option_and_variable():
    commands = get_command(app).commands
    assert set(re.findall(r"`ratchet (\w+)", REFERENCE)) == set(commands)
    options = {o for command in commands.values() for p in command.params for o in p.opts}
    assert set(re.findall(r"`(--[a-z-]+)", REFERENCE)) == {o for o in options if o[:2] == "--"}
    source = "".join(path.read_text() for path in ROOT.glob("src/ratchet/**/*.py"))
    variables = set(re.findall(r'"(RATCHET_[A-Z_]+)"', source)) - {"RATCHET_DRIVER_SOCKET"}
    assert variables <= set(re.findall(r"RATCHET_[A-Z_]+", REFERENCE))
