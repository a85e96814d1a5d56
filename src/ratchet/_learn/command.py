"""`ratchet learn`: finds the agent's course, and saves all that comes of it."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import UTC, datetime
from pathlib import Path

from ratchet._agent.steps import as_json
from ratchet._errors import ModelError, RatchetError
from ratchet._files import create_if_absent, digest, overwrite
from ratchet._improve.command import FINALISTS
from ratchet._learn import agents
from ratchet._learn.holdout import judge
from ratchet._learn.loop import Learned, Memory, default_memory, learn
from ratchet._learn.report import FORMAT, Report, Setup, bill, report
from ratchet._learn.session import Event
from ratchet._models.connect import connect, settings_from_environment
from ratchet._models.interface import is_real
from ratchet._revise import history
from ratchet._revise.parent import Parent, check_free
from ratchet._revise.reviser import Draft
from ratchet._runner import upgrade
from ratchet._runner.budget import Budget, BudgetSpentError
from ratchet._runner.store import Job, open_store
from ratchet._runner.stored_model import StoredModel
from ratchet._secrets import redacted_json
from ratchet._terminal import clip, listing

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
    budget: Budget,
    progress: Callable[[Event], None],
) -> tuple[Report, Learned]:
    """Learn in the current folder, or carry on where the same command stopped."""
    course = agents.course(agent)
    course = replace(course, runs=runs or course.runs)
    memory = memory or default_memory(course)
    parent = Parent.read(Path(), agents.version(agent, start))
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
        stored = StoredModel(paid, store, budget.max_cost) if paid else None
        with _explained():
            learned = learn(
                course,
                text,
                stored,
                memory=memory,
                seed=seed,
                given=given,
                max_runs=budget.max_runs,
                progress=progress,
            )
            judgement = judge(learned, text)
        if stored and stored.replayed:
            note = f"Calls read from {store.path} and not paid for again: {stored.replayed:,}."
            progress(Event(learned.session.number, "resumed", note))
        summary = report(setup, learned, judgement)
        written = None
        if judgement.is_version:
            overwrite(_mark(folder, parent.as_saved(learned.version).encode()), "")
            written = parent.write_once(learned.version, out)
            summary = replace(summary, version=parent.relative(written))
        elif learned.version != text:
            aside = FINALISTS / f"{agent}-{digest(learned.version)[:8]}.md"
            create_if_absent(aside, parent.as_saved(learned.version))
            summary = replace(summary, finalist=aside.as_posix())
        transcripts = _save(folder, summary, learned)
        if memory != "none":
            attempt = _draft(summary, learned, text).attempt(parent, setup.model, written)
            # With the transcripts' time, a resumed command writes the very same record.
            time = history.stamp(datetime.fromtimestamp(transcripts.stat().st_mtime, UTC))
            history.record(Path.cwd(), replace(attempt, time=time))
        return replace(summary, transcripts=transcripts.as_posix()), learned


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
    except (ModelError, BudgetSpentError) as error:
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
    status: history.AttemptStatus = (
        "revised" if after else "unconfirmed" if summary.finalist else "unchanged"
    )
    return Draft(before, after, status, why, (), spent.tokens, spent.cost, "learn")
