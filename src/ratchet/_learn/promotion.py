"""From lessons and mistakes to rules: the model writes first, and then the search tries."""

from collections import Counter
from collections.abc import Sequence

from ratchet._learn import reflector
from ratchet._learn.course import Mistake
from ratchet._learn.lessons import Lesson
from ratchet._learn.notebook import Notebook
from ratchet._learn.rulebook import RefutedError, Rulebook
from ratchet._learn.session import Session
from ratchet._rules.source import Author, RuleError, read_rule

ATTEMPTS = 2
"""For the model, on one lesson. The second is shown why the first was refused."""
TRIES = 8
"""For the search, after one episode."""


class Promoter:
    def __init__(self, session: Session, notebook: Notebook, rulebook: Rulebook) -> None:
        self._rulebook = rulebook
        self._notebook = notebook
        self._session = session
        self._mistakes: list[Mistake] = []
        self._made: Counter[str] = Counter()
        self._asked: list[Lesson] = []
        self._tried: set[str] = set()

    def after(self, mistakes: Sequence[Mistake]) -> None:
        """Promote what is ready after an episode with these mistakes."""
        self._mistakes += [mistake for mistake in mistakes if mistake not in self._mistakes]
        self._made.update({mistake.label for mistake in mistakes})
        for lesson in self._notebook.lessons:
            if lesson.stable and lesson not in self._asked:
                self._asked.append(lesson)
                self._ask_model(lesson)
        # Lessons get their chance first: until one is stable, or a kind of mistake comes back.
        if self._asked or any(times > 1 for times in self._made.values()):
            self._search()
        self._retire()

    def _retire(self) -> None:
        for lesson in list(self._notebook.lessons):
            tasks = [*(failure.task for failure in lesson.failures), *lesson.proofs]
            if tasks and all(map(self._rulebook.decides, tasks)):
                self._notebook.remove(lesson, "retired", "Rules now decide its cases.")

    def _ask_model(self, lesson: Lesson) -> None:
        brief, refused = self._rulebook.verifier.brief, None
        for _ in range(ATTEMPTS):
            if not (source := reflector.code(self._session, lesson, brief, refused)):
                return
            if not (why := self._offer(source, "model")):
                return
            refused = f"{source}\n\n{why}"

    def _search(self) -> None:
        """Promote at most one rule. Each refusal's counter-example informs the next try."""
        for _ in range(TRIES):
            found = self._rulebook.verifier.search(self._mistakes, self._rulebook.tables)
            if (source := next((each for each in found if each not in self._tried), None)) is None:
                return
            self._tried.add(source)
            if not self._offer(source, "search"):
                return

    def _offer(self, source: str, author: Author) -> str | None:
        """Why the rule is refused, if it is."""
        try:
            rule = read_rule(source, author)
            self._rulebook.offer(rule)
        except RuleError as error:
            if isinstance(error, RefutedError) and error.counter_example not in self._mistakes:
                self._mistakes.append(error.counter_example)
            self._session.note("refused", f"From the {author}: {error}")
            return str(error)
        self._tried.clear()
        self._session.note("promoted", f"From the {author}: {rule.name}. {rule.summary}")
        return None
