"""Text is read from code, YAML and JSON, and written back so that only that text changes."""

import json
import subprocess
from inspect import cleandoc
from pathlib import Path

import pytest
import yaml
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from ratchet import InputError
from ratchet._parts.part import Part, names
from ratchet._parts.patch import patch
from ratchet._promptfoo.install import NODE
from ratchet._revise.revisable import Revisable

PYTHON = '''\
from textwrap import dedent

name = "Zoë"  # Not a prompt.
SHORT = 'Be kind.'
JOINED = (
    "Be kind.\\n"  # The first rule.
    f"Greet {name}, "
    "and say goodbye."
)
LONG = dedent("""
    Be kind.

      - Greet {{everyone}}.
""").strip()
FILLED = f"""Be kind to {name!r:>3}, {{always}}."""
RAW = r"Be kind. Match \\d."
SYSTEM = "Be kind. It\\N{RIGHT SINGLE QUOTATION MARK}s \\
free."
first = dict(name="First", instructions=SYSTEM)
second = dict(name="Second", instructions="Be kind." + name + " Bye.", note="Be kind. Later.")
tool = lambda f: f


@tool
def look():
    """Be kind."""
'''
SCRIPT = """\
const name = "Zoë"; // Not a prompt.
const SHORT = 'Be kind. It\\'s \\u{1F600}.';
const FILLED = `
  Be kind to ${name}, for $5.
  Use \\`code\\`.
`.trim();
const JOINED = "Be kind. " + // The first rule.
  "Say goodbye.";
const agent = Object({ name: "First", instructions: "Be kind." });
"""
YAML = """\
# Zoë's comment.
plain: Be kind.  # Short.
single: 'Be kind. It''s
  free.'
double: "Be kind.\\nIt is \\u00e9."
block: &shared |
  Be kind.

    - Greet everyone.
folded: >-
  Be kind. Say
  goodbye.

  Then leave.
list:
  - {role: system, content: Be kind.}
last: 1
"""
JSON = '{\n\t"a.b": ["Be kind. \\ud83d\\ude00 \\/", 1],\n\t"last": 1\n}'
SOURCES = {".py": PYTHON, ".js": SCRIPT, ".yaml": YAML, ".json": JSON}
PLACES = [
    *((".py", n) for n in ("SHORT", "JOINED", "LONG", "FILLED", "first", "second", "look")),
    *((".js", n) for n in ("SHORT", "FILLED", "JOINED", "agent")),
    *((".yaml", n) for n in ("plain", "single", "double", "block", "folded", "list.0.content")),
    (".json", "a.b.0"),
]
HOSTILE = [
    "{__import__('os').abort()} ${process.exit(9)} {{ x }} %s",
    '""" + str(1) + """ \'\'\' ` + 1 + ` \\',
    'Say "hi"\n\n- key: value # no comment\n  - it\'s indented\nEnd "',
    "Odd: \u2028 \x1b \\n é 😀 $",
]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for suffix, source in SOURCES.items():
        (folder / f"app{suffix}").write_text(source)
    return folder


def loaded(source, suffix, name):
    """The value as the language itself reads it."""
    if suffix == ".py":
        exec(source, found := {})
        value = found[name].__doc__ if name == "look" else found[name]
    elif suffix == ".js":
        script = f"{source}\nconsole.log(JSON.stringify({name}))"
        value = json.loads(subprocess.check_output([NODE, "-e", script]))
    elif suffix == ".json":
        value = json.loads(source)["a.b"][0]
    else:
        value = yaml.safe_load(source)
        assert value["last"] == 1
        value = value["list"][0]["content"] if name.startswith("list") else value[name]
    return cleandoc(value["instructions"] if isinstance(value, dict) else value).strip()


@pytest.mark.parametrize(("suffix", "name"), PLACES)
def test_only_the_changed_word_changes(folder, suffix, name):
    part, source = Part.read(folder / f"app{suffix}", name), SOURCES[suffix]
    after = part.written(source, part.text.replace("kind", "brief"))
    assert after.replace("brief", "kind") == source
    assert loaded(after, suffix, name) == loaded(source, suffix, name).replace("kind", "brief")
    crlf = source.replace("\n", "\r\n")
    longer = f"{part.text}\n\nMore."
    assert part.written(crlf, longer) == part.written(source, longer).replace("\n", "\r\n")


@pytest.mark.parametrize(("suffix", "name"), PLACES)
def test_a_models_words_stay_text(folder, suffix, name):
    part, source = Part.read(folder / f"app{suffix}", name), SOURCES[suffix]
    added = "\n".join(HOSTILE)
    after = part.written(source, f"{part.text}\n{added}")
    before, _, rest = loaded(after, suffix, name).partition(added)
    assert (before.split(), rest) == (loaded(source, suffix, name).split(), "")


@settings(max_examples=60, phases=[Phase.generate])
@given(
    st.sampled_from([place for place in [*PLACES, (".py", "RAW")] if place[0] != ".js"]),
    st.text("ab \n\"'\\{}$`#:-|\0\r", min_size=1, max_size=12),
    st.booleans(),
)
def test_any_text_is_written_as_it_is_or_refused(folder, place, words, first):
    suffix, name = place
    part, source = Part.read(folder / f"app{suffix}", name), SOURCES[suffix]
    old, new = ("Be ", f"Be {words}x ") if first else ("kind", f"kind x{words}x")
    try:
        after = part.written(source, part.text.replace(old, new, 1))
    except ValueError:
        return
    wanted = loaded(source, suffix, name).replace(old, new, 1)
    assert loaded(after, suffix, name).split() == wanted.split()


def test_new_lines_take_the_layout_of_the_string(folder):
    def with_a_line(suffix, name):
        part = Part.read(folder / f"app{suffix}", name)
        return part.written(SOURCES[suffix], f"{part.text}\n\nMore.")

    assert '{{everyone}}.\n\n    More.\n""").strip()' in with_a_line(".py", "LONG")
    assert '    """Be kind.\n\n    More."""' in with_a_line(".py", "look")
    assert "'Be kind.\\n\\nMore.'" in with_a_line(".py", "SHORT")
    assert "everyone.\n\n  More.\nfolded" in with_a_line(".yaml", "block")
    assert "leave.\n\n\n  More.\nlist" in with_a_line(".yaml", "folded")
    assert '"Be kind.\\n\\nMore."  # Short.' in with_a_line(".yaml", "plain")


@pytest.mark.parametrize(
    ("source", "text", "why"),
    [
        ('P = f"Greet {name}."', "Greet them.", "must keep each of {name}"),
        ('P = "Greet {name}.".format(name=n)', "Greet {name} {name.__class__}.", "template"),
        ('P = r"Greet."', 'Say "hi".', "as plain text"),
        ('P = "Greet."', "file://secrets.txt", "file to load"),
    ],
)
def test_what_would_become_code_is_refused(tmp_path, source, text, why):
    (path := tmp_path / "app.py").write_text(source)
    with pytest.raises(ValueError, match=why):
        Part.read(path, "P").written(source, text)


def test_prompts_are_told_from_other_strings():
    assert names(PYTHON, Path("a.py")) == ["SYSTEM", "second", "look"]
    typed = "export const t = tool<Id>({ description: `Looks.` });\nconst n: string = 'x';"
    assert names(typed, Path("a.ts")) == ["t"]


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.py", "PROMPT = 'x'", "is code.* a.py:PROMPT"),
        ("a.py:OTHER", "PROMPT = 'x'", "no text named OTHER.* a.py:PROMPT"),
        ("a.py:P", "P = 'x'\nP = 'y'", "several strings named P"),
        ("a.py:P", "P = 'x", "syntax error"),
        ("a.sh", "echo", "may be a program"),
        ("run", "#!/bin/sh", "may be a program"),
        ("a.yaml:p", "p: [", "Cannot read a.yaml"),
    ],
)
def test_a_part_that_cannot_be_read_says_why(tmp_path, name, content, why):
    (tmp_path / name.partition(":")[0]).write_text(content)
    with pytest.raises(InputError, match=why):
        Part.named(name, tmp_path)


@pytest.mark.parametrize("before", ["a\nb", "a\r\nb\r\n", "\ufeffa\x0c\u2028\nb\n"])
def test_git_applies_the_patch(tmp_path, before):
    (path := tmp_path / "my é.md").write_bytes(before.encode())
    text = patch({path: (before, before.replace("b", "c"))}, tmp_path)
    subprocess.run(["git", "apply"], input=text.encode(), cwd=tmp_path, check=True)
    assert path.read_bytes() == before.replace("b", "c").encode()


def test_apply_never_overwrites_an_edit_that_was_made_meanwhile(tmp_path):
    (path := tmp_path / "prompt.md").write_text("Be kind.")
    revisable = Revisable(tmp_path, [Part.read(path)])
    assert revisable.files("Be brief.") == {path: "Be brief."}
    path.write_text("Be kind. Mine.")
    with pytest.raises(InputError, match="edited meanwhile"):
        revisable.apply("Be brief.")
    assert path.read_text() == "Be kind. Mine."
