"""Keeps one comment on the pull request up to date."""

import json
import os
import re
from itertools import count
from pathlib import Path
from typing import Any
from urllib import request

from ratchet._ci.gate import VERDICT

_PAGE = 100
_LONGEST = 60_000  # GitHub refuses more than 65,536 characters.
_SECONDS = 30


def main() -> int:
    """A comment that cannot be posted, as from a fork, changes no verdict."""
    name, number, folder, link = (
        os.environ[f"GATE_{name}"] for name in ("NAME", "PULL_REQUEST", "FOLDER", "REPORT_URL")
    )
    marker = "<!-- ratchet-gate: " + re.sub(r"[^\w-]", "_", name) + " -->\n"
    text = Path(folder, VERDICT).read_text("utf-8")
    if len(text) > _LONGEST:  # Between lines, so that no code span is left open.
        text = text[:_LONGEST].rpartition("\n")[0] + "\n\nThe job summary has the rest.\n"
    body = {"body": marker + text + (f"\n[Download the report]({link})\n" if link else "")}
    try:
        if (earlier := _find(number, marker)) is not None:
            _call("PATCH", f"comments/{earlier}", body)
        else:
            _call("POST", f"{number}/comments", body)
    except OSError as error:
        print(f"::warning::No comment was posted ({error}). It needs `pull-requests: write`.")
    return 0


def _find(number: str, marker: str) -> int | None:
    """Anyone can write the marker, so only a bot's comment is taken for ours."""
    for page in count(1):
        comments = _call("GET", f"{number}/comments?per_page={_PAGE}&page={page}")
        for comment in comments:
            if (comment["user"] or {}).get("type") == "Bot" and comment["body"].startswith(marker):
                return int(comment["id"])
        if len(comments) < _PAGE:
            break
    return None


def _call(method: str, path: str, body: object = None) -> Any:
    url = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}/issues/{path}"
    headers = {
        "Accept": "application/vnd.github+json",
        "Authorization": f"Bearer {os.environ['GATE_TOKEN']}",
        "Content-Type": "application/json",
    }
    data = json.dumps(body).encode() if body else None
    with request.urlopen(request.Request(url, data, headers, method=method), None, _SECONDS) as got:
        return json.load(got)
