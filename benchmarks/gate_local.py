"""The real command on a real model: it should pass a prompt given twice and block a damaged one.

python benchmarks/gate_local.py ollama:chat:MODEL
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from measure import BIN

GOOD = "Is this review positive or negative? Answer with one word.\n\nReview: {{review}}"
DAMAGED = "Is this review positive or negative? If it is about food, say positive. "
DAMAGED += "Answer with one word, and when in doubt say neutral.\n\nReview: {{review}}"
REVIEWS = {
    "positive": [
        "The soup was wonderful.",
        "Fast delivery, and it fits perfectly.",
        "I would gladly stay here again.",
        "Not bad at all, I enjoyed it.",
        "The battery lasts for days.",
        "Friendly staff and clean rooms.",
        "Best bread in town.",
        "It does just what it promises.",
        "My children love this game.",
        "Worth every penny.",
    ],
    "negative": [
        "The soup was cold and greasy.",
        "It broke after two days.",
        "I will never stay here again.",
        "The pizza arrived burnt.",
        "The battery dies within an hour.",
        "Rude staff and dirty rooms.",
        "Stale bread, sour milk.",
        "It does nothing that it promises.",
        "I expected much more.",
        "A waste of money.",
    ],
}


def main(model: str) -> None:
    prompts = {"base": GOOD, "same": GOOD, "damaged": DAMAGED}
    other = {"positive": "negative", "negative": "positive"}
    config = {
        "prompts": [{"raw": text, "label": label} for label, text in prompts.items()],
        "providers": [{"id": model, "config": {"temperature": 0.8, "num_predict": 4}}],
        "tests": [
            {
                "vars": {"review": review},
                "assert": [
                    {"type": "icontains", "value": answer},
                    {"type": "not-icontains", "value": other[answer]},
                ],
            }
            for answer, reviews in REVIEWS.items()
            for review in reviews
        ],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "promptfooconfig.yaml").write_text(json.dumps(config))
        for candidate in ("same", "damaged"):
            print(f"\n## {candidate}", flush=True)
            versions = ["--base", "base", "--candidate", candidate]
            subprocess.run([BIN / "ratchet", "gate", *versions, "-j", "1"], cwd=folder, check=False)


if __name__ == "__main__":
    main(sys.argv[1])
