"""A promptfoo project whose agent does as its prompt says, and saved results made to order."""

import json
import uuid

# `breaks:c1` fails that case, `errors:c1` cannot run it, and `price:2` sets the cost of a run.
PROVIDER = """
const fs = require("node:fs");
const BROKEN_IN_CODE = "";
module.exports = class {
  id() { return "coin"; }
  async callApi(prompt, { vars, test }) {
    const calls = process.env.CALLS;
    fs.appendFileSync(calls, JSON.stringify([prompt, test.metadata.sample, process.pid]) + "\\n");
    const count = fs.readFileSync(calls, "utf8").split("\\n").length - 1;
    if (count > process.env.HANG_AFTER) await new Promise((done) => setTimeout(done, 60000));
    if (process.env.PAUSE) await new Promise((done) => setTimeout(done, process.env.PAUSE));
    const refusal = { error: "no", metadata: { http: { status: 401 } } };
    if (count > process.env.REFUSE_AFTER) return refusal;
    const says = (word) => prompt.includes(`${word}:${vars.q} `);
    const firstTry = test.metadata.sample < 1000;
    if (says("errors") || (says("stumbles") && firstTry)) return { error: "down" };
    const wrong = says("breaks") || vars.q === BROKEN_IN_CODE;
    const cost = Number(/price:([\\d.]+)/.exec(prompt)?.[1] ?? 0.01);
    return { output: `${wrong ? "wrong" : "right"} ${process.env.SOME_KEY ?? ""}`, cost };
  }
};
"""


def case(name, **metadata):
    check = {"type": "contains", "value": "right", "metric": "answer"}
    return {"vars": {"q": name}, "assert": [check], "metadata": {"id": name, **metadata}}


def lay_out(project, cases=10, config=None, **prompts):
    """Each keyword is a prompt file, with what it tells the agent to do."""
    project.write("agent.js", PROVIDER)
    for name, orders in prompts.items():
        project.write(f"prompts/{name}.md", f"{name} {orders} {{{{q}}}}")
    tests = [case(f"c{n}") for n in range(cases)] if isinstance(cases, int) else cases
    basics = {"prompts": ["file://prompts/*.md"], "providers": ["file://agent.js"], "tests": tests}
    return project.write("promptfooconfig.yaml", basics | (config or {}))


def gate(project, *arguments, **variables):
    done = project.ratchet("gate", *arguments, "--json", **variables)
    assert done.stdout, done.stderr
    verdict = json.loads(done.stdout)
    assert done.returncode == {"pass": 0, "blocked": 1, "inconclusive": 3}[verdict["verdict"]]
    return verdict


def calls(log):
    """The (prompt, sample, process id) of each call that the agent has had."""
    return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []


def saved(path, planned=(), cost=None, metadata=None, **columns):
    """Each keyword maps cases to outcomes: `P` passed, `F` failed, `E` error, `N` no checks."""
    rows = [
        {
            "id": str(uuid.uuid4()),
            "promptIdx": index,
            "testCase": case(name, **(metadata or {}).get(name, {})),
            "success": letter in "PN",
            "failureReason": {"F": 1, "E": 2}.get(letter, 0),
            "error": "down" if letter == "E" else None,
            "latencyMs": 100,
            "response": {"output": letter, "cost": (cost or {}).get(label)},
            "gradingResult": {
                "pass": letter != "F",
                "componentResults": [
                    {"pass": letter == "P", "reason": "why", "assertion": {"metric": "answer"}}
                ][: letter != "N"],
            },
        }
        for index, (label, outcomes) in enumerate(columns.items())
        for name, letters in outcomes.items()
        for letter in letters
    ]
    prompts = [{"label": label, "provider": "coin", "raw": label} for label in columns]
    config = {"tests": [case(name) for name in planned]}
    path.write_text(
        json.dumps({"results": {"prompts": prompts, "results": rows}, "config": config})
    )
    return path


def alike(letters, count=10, **others):
    return {f"c{n}": letters for n in range(count)} | others
