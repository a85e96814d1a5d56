"""Everything that the model is asked besides acting: lessons, objections, merges and rules."""

from collections.abc import Sequence
from typing import Any

from ratchet._agent.loop import Conversation
from ratchet._agent.schemas import object_schema
from ratchet._learn import lessons
from ratchet._learn.course import Mistake
from ratchet._learn.lessons import Lesson
from ratchet._learn.session import Session
from ratchet._models.interface import Schema
from ratchet._rules.source import BUILTINS
from ratchet._secrets import redacted_json

_TEXT = {"type": "string"}
_LESSON = object_schema({"when": _TEXT, "then": _TEXT})
_OBJECTION = object_schema(
    {"objection": _TEXT, "verdict": {"type": "string", "enum": ["keep", "drop"]}}
)
_RULE = object_schema({"code": _TEXT})

_AS_LESSON = (
    'Reply as JSON: {"when": a short condition, "then": a short action}. '
    f"Use at most {lessons.LONGEST // 10} words in all, and no detail of one run."
)
_DRAW = (
    "You coach an agent. Draw one general lesson from its run, which will hold in other cases "
    f"too. {_AS_LESSON}"
)
_CRITIQUE = (
    "You coach an agent. Argue against this lesson in one sentence. Then keep it, unless it is "
    'wrong or fits only one case. Reply as JSON: {"objection": text, "verdict": "keep" or "drop"}.'
)
_MERGE = (
    "You coach an agent. Write one lesson to replace these two. Where they disagree, trust the "
    f"one with the better record. {_AS_LESSON}"
)
_CODE = (
    "Turn this lesson into one short Python function with a telling name, one argument and a "
    "one-line docstring. It returns None wherever the lesson does not apply. It may not import, "
    f"yield or keep state, and its only built-ins are: {BUILTINS}. "
    'Reply as JSON: {"code": the function, or "" if you cannot write it}.'
)


def draw(
    session: Session, summary: str, mistake: Mistake | None, refused: str | None = None
) -> Lesson | None:
    """A lesson from the summary of an episode. `refused` says what was wrong with the last one."""
    problem = mistake and mistake.problem
    reply = _ask(
        session,
        _DRAW,
        _LESSON,
        agent=session.instructions.strip(),
        run=summary,
        mistake=problem and problem.detail,
        principle=problem and problem.rule,
        last_lesson_refused=refused,
    )
    return _lesson(reply, [mistake] if mistake else [])


def objection(session: Session, lesson: Lesson) -> str | None:
    """The model's case against a lesson, if it finds that case decisive."""
    mistake = lesson.failures[0].problem
    reply = _ask(session, _CRITIQUE, _OBJECTION, mistake=str(mistake), lesson=lesson.text)
    return str(reply["objection"]) if reply and reply["verdict"] == "drop" else None


def merge(session: Session, pair: Sequence[Lesson]) -> Lesson | None:
    given = [{"lesson": each.text, "record": round(each.strength, 1)} for each in pair]
    reply = _ask(session, _MERGE, _LESSON, lessons=given)
    return _lesson(reply, [failure for each in pair for failure in each.failures])


def code(session: Session, lesson: Lesson, brief: str, refused: str | None) -> str:
    """The source of a rule, or nothing where the model writes none."""
    reply = _ask(session, _CODE, _RULE, function=brief, lesson=lesson.text, refused=refused)
    source = str(reply["code"]).strip() if reply else ""
    return source.removeprefix("```python").removesuffix("```")


def _ask(session: Session, brief: str, schema: Schema, **given: object) -> Any:
    request = redacted_json({k: v for k, v in given.items() if v}, ensure_ascii=False)
    conversation = Conversation(session.episode("reflect", brief), schema=schema, max_steps=2)
    return conversation.say(request).value


def _lesson(reply: Any, failures: Sequence[Mistake]) -> Lesson | None:
    return Lesson.worded(reply["when"], reply["then"], failures) if reply else None
