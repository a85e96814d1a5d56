"""Damaged files, fuzzed: a reader gives a sound result or an error of one or two lines."""

import json
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from ratchet._agent.steps import ModelStep, ToolStep, Transcript, UserStep
from ratchet._cases.tests import read_cases
from ratchet._compare import comparison
from ratchet._compare import text as compare_text
from ratchet._errors import InputError, RatchetError
from ratchet._files import MEGABYTE, read_text
from ratchet._gate import text as gate_text
from ratchet._gate.saved import gate_saved
from ratchet._gate.verdict import Policy
from ratchet._models.interface import Usage
from ratchet._results.read import LARGEST_FILE, read_results
from ratchet._revise import history
from ratchet._revise.parent import parsed
from ratchet._rules.source import read_section
from ratchet._runner import upgrade
from ratchet._runner.process import LARGEST_CONFIG, last_words
from ratchet._runner.runner import open_runner
from ratchet._runner.store import Job, open_store
from ratchet._runner.stored_model import read_reply
from ratchet._versions import split_rules
from ratchet._yaml import read_yaml
from support.coin import alike, saved
from support.faults import assert_brief
from support.project import RELEASED, ROOT

DEEP = "[" * 100_000 + "]" * 100_000
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)
)
STAIRS = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))
ODD = [None, True, -1, 0.5, 10**400, float("nan"), 1e308, "", "x", "\ud800", [], [1], {}, {"a": 1}]
SPLINTERS = [b"", b"\0", b"\xff", b"\n", b'"', b"[", b"{", b",", b": ", b"*a", b"&a ", b"9", b"? "]
SPLINTERS += [b"!!int ", b"!!bool ", b"!!map ", b"!!set ", b"2027-13-45", b"\\ud800", b"1e999"]
CASES = {
    "csv": 'id,message,expected,critical\r\na,"Hi, you",yes,no\r\nb,Bye,no,yes\r\n',
    "yaml": "- &a {id: a, message: Hi, expected: [1, x]}\n- <<: *a\n  id: b\n  split: holdout\n",
    "json": '[{"vars": {"q": "Hi"}, "metadata": {"id": 1}, "assert": [{"type": "is-json"}]}]',
    "jsonl": '{"message": "Hi", "regex": "a+"}\n{"message": "Bye", "equals": 2}\n',
}


@st.composite
def scratched(draw, text):
    """Cut short, or with a few bytes replaced."""
    data = text.encode()
    start = draw(st.integers(0, len(data)))
    end = start + draw(st.sampled_from([0, 1, 5, len(data)]))
    return data[:start] + draw(st.sampled_from(SPLINTERS)) + data[end:]


def misshapen(text):
    """Still JSON, with one value of the wrong kind."""

    def places(value, path=()):
        yield path
        if isinstance(value, dict | list):
            for key in value if isinstance(value, dict) else range(len(value)):
                yield from places(value[key], (*path, key))

    def put(path, odd):
        holder = top = [json.loads(text)]
        *parents, last = (0, *path)
        for key in parents:
            holder = holder[key]
        holder[last] = odd
        return json.dumps(top[0]).encode()

    return st.builds(put, st.sampled_from(list(places(json.loads(text)))), st.sampled_from(ODD))


def damaged(text):
    return misshapen(text) | scratched(text) | st.sampled_from([b"", DEEP.encode(), b"\x89PNG"])


@contextmanager
def read_or_refused():
    try:
        yield
    except RatchetError as error:
        assert_brief(str(error))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.fixture(scope="module")
def results(folder):
    """One row of a Ratchet agent and one of another provider."""
    usage = Usage(1, 2, 3, 4)
    steps = [
        UserStep(start=0, text="Hi"),
        ModelStep(start=0, text="", stop="done", usage=usage, cost=0.1),
        ToolStep(start=1, name="look", role="read", arguments={}),
    ]
    path = saved(folder / "sound.json", ["c0"], {"old": 1}, old={"c0": "P"}, new={"c0": "F"})
    content = json.loads(path.read_text())
    first, second = (row["response"] for row in content["results"]["results"])
    first["tokenUsage"] = {"total": 3, "prompt": 2, "completion": 1, "cached": 1}
    second["output"] = Transcript("Done.", "m", {}, steps).to_json()
    return json.dumps(content)


@settings(max_examples=400)
@given(st.data())
def test_results(folder, results, data):
    path = folder / "results.json"
    path.write_bytes(data.draw(damaged(results)))
    with read_or_refused():
        found = read_results([path])
        compare_text.render(report := comparison.compare(found))
        assert all(0 <= (version.totals.cost or 0) < 1e20 for version in report.versions)
        gate_text.markdown(gate_saved([path], ("old", "new"), Policy(), [], []))


def test_results_that_are_cut_short_or_mistyped_never_pass(folder):
    path = saved(folder / "broken.json", old=alike("PPP"), new=alike("FFF"))
    whole = path.read_text()
    for text in (whole[: len(whole) // 2], whole.replace('"success": false', '"success": "no"')):
        path.write_text(text)
        with pytest.raises(InputError):
            gate_saved([path], ("old", "new"), Policy(), [], [])


@pytest.mark.parametrize("kind", CASES)
@given(st.data())
def test_cases(folder, kind, data):
    path = folder / f"cases.{kind}"
    path.write_bytes(data.draw((damaged if kind == "json" else scratched)(CASES[kind])))
    with read_or_refused():
        json.dumps(read_cases(path), allow_nan=False)


@given(scratched("a: &a {b: [1, yes, 2027-01-02]}\nc: *a\n"))
@example(b"a: 2027-13-45")
@example(b"a: !!bool x")
@example(b"a: !!map [1]")
def test_yaml(folder, content):
    (path := folder / "any.yaml").write_bytes(content)
    with read_or_refused():
        read_yaml(path)


@given(scratched((ROOT / "agents/refund/instructions/r1.md").read_text()))
def test_versions(folder, content):
    (path := folder / "r1.md").write_bytes(content)
    with read_or_refused():
        instructions, rules = split_rules(text := read_text(path))
        assert instructions + rules == text
        read_section(rules)


@given(damaged(max(ROOT.glob("results/history/*.json"), key=lambda p: p.name).read_text()))
def test_history(folder, content):
    (folder / history.FOLDER).mkdir(parents=True, exist_ok=True)
    (folder / history.FOLDER / "one.json").write_bytes(content)
    with read_or_refused():
        assert len(history.read(folder)) == 1


@given(st.data())
def test_a_journal_of_the_first_release_gives_back_only_what_was_written(folder, data):
    [source] = (RELEASED / "gate").glob("results/runs/*.jsonl")
    header, _, line = source.read_text().splitlines()[:3]
    entry, text = json.loads(line), f"{header}\n\n{line}"
    lines = damaged(line).map(lambda bad: f"{header}\n".encode() + bad)
    with open_store(folder, Job("fuzz", fresh=True)) as store, read_or_refused():
        store.path.with_name(source.name).write_bytes(
            data.draw(scratched(text) | damaged(header) | lines)
        )
        name = "gate old new promptfooconfig.yaml"
        upgrade.read_journal(store, name, json.loads(header)["sources"], fresh=False)
        assert store.notes(entry["key"]) in ([], [entry["row"]])


@given(damaged(min(RELEASED.glob("learn/results/learn/*/calls/*")).read_text()))
def test_a_saved_call_of_the_first_release(folder, content):
    (folder / "calls").mkdir(exist_ok=True)
    (folder / "calls/one.json").write_bytes(content)
    with open_store(folder, Job("fuzz", fresh=True)) as store, read_or_refused():
        upgrade.read_calls(store, "m", folder / "calls")
        assert isinstance(read_reply(*store.notes("m one")).text, str)


@settings(max_examples=60)
@given(st.data())
def test_the_store_gives_back_only_what_was_written(folder, data):
    shutil.rmtree(project := folder / "store", ignore_errors=True)
    with open_store(project, Job("fuzz")) as store:
        store.add("key", row := {"success": False, "cost": 1})
    content = store.path.read_bytes()
    near = content.index(b"success")
    start = data.draw(st.integers(0, len(content)) | st.integers(near - 90, near + 30))
    splinter = data.draw(st.sampled_from(SPLINTERS))
    rest = data.draw(st.sampled_from([b"", content[start + len(splinter) :]]))
    store.path.write_bytes(content[:start] + splinter + rest)
    with read_or_refused(), open_store(project, Job("fuzz")) as store:
        assert store.notes("key") in ([], [row])


def test_a_later_format_asks_for_an_upgrade_whatever_its_shape(tmp_path):
    with open_store(tmp_path, Job("test")) as store:
        pass
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="Upgrade"), open_store(tmp_path, Job("test")):
        pass
    (tmp_path / history.FOLDER).mkdir(parents=True)
    (tmp_path / history.FOLDER / "one.json").write_text('{"format": 99}')
    with pytest.raises(InputError, match="Upgrade"):
        history.read(tmp_path)


def open_config(path):
    with open_runner(path):
        pass


@pytest.mark.parametrize("read", [read_yaml, read_cases, open_config])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (DEEP, "nested"),
        (STAIRS, "nested"),
        (BOMB, "alias"),
        (MERGES, "alias"),
        ("&a [*a]", "alias"),
    ],
    ids=["deep", "deep by aliases", "alias bomb", "merge bomb", "loop"],
)
def test_yaml_past_a_limit(folder, read, text, cause):
    (path := folder / "large.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read(path)
    assert parsed(text, ".yaml") is None


@pytest.mark.parametrize("depth", [101, 900, 100_000])
def test_json_cases_past_the_limit_of_nesting(folder, depth):
    message = "[" * depth + "]" * depth
    (path := folder / "deep.jsonl").write_text(f'{{"message": {message}, "expected": "x"}}')
    with pytest.raises(InputError, match="nested"):
        read_cases(path)


@pytest.mark.parametrize(
    ("read", "limit"),
    [
        (read_text, MEGABYTE),
        (read_cases, 50 * MEGABYTE),
        (open_config, LARGEST_CONFIG),
        (lambda path: read_results([path]), LARGEST_FILE),
    ],
    ids=["version", "cases", "config", "results"],
)
def test_a_file_that_is_too_large_or_no_file(tmp_path, read, limit):
    with (path := tmp_path / "large.yaml").open("w") as file:
        file.truncate(limit + 1)  # Sparse: it takes no room.
    with pytest.raises(InputError, match=f"limit of {limit // MEGABYTE:,} MB"):
        read(path)
    (tmp_path / "folder.yaml").mkdir()
    (tmp_path / "endless.yaml").symlink_to(Path("/dev/zero"))
    for name in ("folder", "endless", "missing"):
        with pytest.raises(InputError, match=name):
            read(tmp_path / f"{name}.yaml")


@pytest.mark.parametrize("text", ["", "prompts: [a, 'b", "- 1"])
def test_a_config_that_is_empty_cut_short_or_of_the_wrong_kind(project, monkeypatch, text):
    monkeypatch.setenv("PROMPTFOO_CONFIG_DIR", project.environment()["PROMPTFOO_CONFIG_DIR"])
    with pytest.raises(InputError, match=r"promptfooconfig\.yaml") as caught:
        open_config(project.write("promptfooconfig.yaml", text))
    assert_brief(str(caught.value))


def test_the_cause_of_an_exit_outlasts_warnings_and_stack_traces():
    warnings = "".join(f"Warning: the key k{n} is unknown.\n" for n in range(100))
    frames = "".join(f"    at step{n} (file.js:1:1)\n" for n in range(100))
    said = last_words(f"{warnings}Error: the real cause\n{frames}\nNode.js v24\n")
    assert said.endswith("Error: the real cause")
    assert_brief(said)
