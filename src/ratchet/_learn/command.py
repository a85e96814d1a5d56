"""`ratchet learn`: finds the agent's course, and saves all that comes of it."""

import hashlib
import importlib
import json
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from ratchet._agent.steps import as_json
from ratchet._errors import InputError, ModelError, RatchetError
from ratchet._files import create_if_absent, digest, overwrite
from ratchet._learn.course import Course
from ratchet._learn.loop import Learned, Memory, default_memory, learn
from ratchet._learn.report import FORMAT, Report, Setup, bill, report
from ratchet._learn.session import Event
from ratchet._models.connect import connect, settings_from_environment
from ratchet._models.interface import is_real
from ratchet._revise import history
from ratchet._revise.parent import Parent, check_free
from ratchet._revise.reviser import Draft
from ratchet._runner import upgrade
from ratchet._runner.store import Job, open_store
from ratchet._runner.stored_model import StoredModel
from ratchet._secrets import redacted_json
from ratchet._terminal import clip, listing
from ratchet._versions import age

AGENTS = Path("agents")
FOLDER = Path("results", "learn")


def run(
    agent: str,
    *,
    memory: Memory | None,
    seed: int,
    runs: int | None,
    model: str,
    start: str | None,
    given: Sequence[str],
    out: Path | None,
    progress: Callable[[Event], None],
) -> tuple[Report, Learned]:
    """Learn in the current folder, or carry on where the same command stopped."""
    course = _course(agent)
    course = replace(course, runs=runs or course.runs)
    memory = memory or default_memory(course)
    parent = Parent.read(Path(), _parent(agent, start))
    text = parent.text
    settings = settings_from_environment() if is_real(model) else None
    paid = connect(model, settings) if settings else None
    setup = Setup(
        agent=agent,
        memory=memory,
        seed=seed,
        most_runs=course.runs,
        model=paid.name if paid else model,
        settings=settings,
        parent=parent.path.as_posix(),
        given=given,
    )
    folder = _folder(setup, text)
    if not (out and out.is_file() and _mark(folder, out.read_bytes()).exists()):
        check_free(out)
    create_if_absent(FOLDER / ".gitignore", "*\n")
    # Its replies are never forgotten, so that to repeat the command costs nothing.
    with open_store(Path(), Job(f"learn {folder.name}")) as store:
        upgrade.read_calls(store, setup.model, folder / "calls")
        stored = StoredModel(paid, store) if paid else None
        with _explained():
            learned = learn(
                course, text, stored, memory=memory, seed=seed, given=given, progress=progress
            )
        if stored and stored.replayed:
            note = f"Calls read from {store.path} and not paid for again: {stored.replayed:,}."
            progress(Event(learned.session.number, "resumed", note))
        summary = report(setup, learned)
        written = None
        if learned.version != text:
            overwrite(_mark(folder, parent.as_saved(learned.version).encode()), "")
            written = parent.write_once(learned.version, out)
            summary = replace(summary, version=parent.relative(written))
        transcripts = _save(folder, summary, learned)
        if memory != "none":
            attempt = _draft(summary, learned, text).attempt(parent, setup.model, written)
            # With the transcripts' time, a resumed command writes the very same record.
            time = history.stamp(datetime.fromtimestamp(transcripts.stat().st_mtime, UTC))
            history.record(Path.cwd(), replace(attempt, time=time))
        return replace(summary, transcripts=transcripts.as_posix()), learned


def _course(agent: str) -> Course:
    known = sorted(path.parent.name for path in AGENTS.glob("*/learning.py"))
    if agent not in known:
        fix = f"Use one of: {listing(known)}." if known else "Run this in the project's folder."
        raise InputError(f"There is no {AGENTS / agent / 'learning.py'}. {fix}")
    sys.path.insert(0, str(AGENTS.resolve()))
    try:
        course = importlib.import_module(f"{agent}.learning").course
    except Exception as error:
        raise InputError(f"Cannot load `course` from {agent}/learning.py: {error!r}") from None
    if not isinstance(course, Course):
        raise InputError(f"`course` in {agent}/learning.py must be a ratchet.learning.Course.")
    return course


def _parent(agent: str, label: str | None) -> Path:
    """The named version, or else the first: a study starts from the instructions alone."""
    folder = AGENTS / agent / "instructions"
    versions = {path.stem: path for path in folder.glob("*.md")}
    if not (names := sorted(versions, key=age)):
        raise InputError(f"{folder} holds no version. Write the instructions to baseline.md there.")
    if (name := (label or names[0]).removeprefix(f"{agent}/")) not in versions:
        raise InputError(f"{agent} has no version {label!r}. Use one of: {listing(names)}.")
    return versions[name]


def _folder(setup: Setup, text: str) -> Path:
    """One for each experiment. A change of time limit or retries resumes the same one."""
    shaping = setup.settings and (setup.settings.effort, setup.settings.max_tokens)
    key = digest(json.dumps([setup.model, shaping, text, setup.given]))
    return FOLDER / f"{setup.agent}-{setup.memory}-{setup.seed}-{key[:8]}"


@contextmanager
def _explained() -> Iterator[None]:
    resume = "Run the same command to resume: no finished call is paid for again."
    try:
        yield
    except ModelError as error:
        error.args = (f"{error}\n{resume}",)
        raise
    except RatchetError:
        raise
    except Exception as error:
        cause = clip(repr(error), 300)
        raise RatchetError(f"The agent or its course crashed: {cause}\n{resume}") from error


def _mark(folder: Path, version: bytes) -> Path:
    """Shows a resumed command that the file at --out is its own work."""
    return folder / f"wrote-{hashlib.sha256(version).hexdigest()[:12]}"


def _save(folder: Path, summary: Report, learned: Learned) -> Path:
    """Write the transcripts, once for each session."""
    path = folder / f"transcripts-{digest(json.dumps(asdict(summary)))[:8]}.json"
    summary = replace(summary, transcripts=path.as_posix())
    talks = [
        {
            "episode": talk.number,
            "purpose": talk.purpose,
            "instructions": talk.episode.instructions,
            "rules": talk.episode.rules,
            "steps": [as_json(step) for step in talk.episode.steps],
        }
        for talk in learned.session.talks
    ]
    tasks = [played.task for run in learned.runs for played in run]
    saved = {"format": FORMAT, "report": asdict(summary), "tasks": tasks, "conversations": talks}
    create_if_absent(path, redacted_json(saved, indent=1) + "\n")
    return path


def _draft(summary: Report, learned: Learned, before: str) -> Draft:
    """The whole session as one revision."""
    setup, spent = summary.setup, bill(learned.session.talks)
    rules = listing([f"{rule.name} ({rule.author})" for rule in summary.rules], most=10) or "none"
    why = (
        f"Learned in {summary.total.episodes} episodes with memory {setup.memory} and seed "
        f"{setup.seed}. Lessons: {len(summary.lessons)}. Rules: {rules}."
    )
    after = learned.version if summary.version else None
    status: history.AttemptStatus = "revised" if after else "unchanged"
    return Draft(before, after, status, why, (), spent.tokens, spent.cost, "learn")
