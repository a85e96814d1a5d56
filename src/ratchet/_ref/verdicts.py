"""The verdicts against a ref that need no statistics."""

import os
import shlex
from collections.abc import Sequence

from ratchet._gate.session import GateOptions
from ratchet._gate.verdict import Verdict
from ratchet._ref.lock import NAME


def unchanged(ref: str) -> Verdict:
    return Verdict("pass", f"Nothing that a run depends on has changed since {ref}.")


def weaker(weakened: Sequence[str], options: GateOptions) -> Verdict:
    reason = "The change removes or alters what the suite asks. A person must accept that."
    return Verdict("blocked", reason, weakened=weakened, settle=accept_command(options))


def outdated(why: str, options: GateOptions) -> Verdict:
    reason = f"{NAME} does not describe this change. {why}"
    return Verdict("inconclusive", reason, settle=accept_command(options))


def accept_command(options: GateOptions) -> str:
    flags = options.settings.flags
    named = {"--model": options.policy.model, "--prepare": flags.prepare, "--serve": flags.serve}
    words = [word for name, value in named.items() if value for word in (name, value)]
    return shlex.join(["ratchet", "accept", "-c", os.path.relpath(options.config), *words])
