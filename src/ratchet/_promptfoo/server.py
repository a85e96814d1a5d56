"""The long-lived Python process behind `assertions/bridge.cjs`: one JSON line in, one out."""

import json
import os
import pkgutil
import signal
import sys
from typing import Any

from ratchet._errors import RatchetError
from ratchet._promptfoo import columns, grading
from ratchet._secrets import redact


def _answer(request: dict[str, Any]) -> Any:
    if "labels" in request:
        return columns.plan(request["labels"])
    return grading.grade(pkgutil.resolve_name(request["grader"]), request)


def main(graders: str) -> None:
    sys.path.insert(0, graders)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # After Ctrl-C, runs in flight still get graded.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a grader prints must not be taken for an answer.
    for line in sys.stdin.buffer:
        try:
            answer = json.dumps({"result": redact(_answer(json.loads(line)))})
        except Exception as error:
            message = str(error) if isinstance(error, RatchetError) else repr(error)
            answer = json.dumps({"error": redact(message)})
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
