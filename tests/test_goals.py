"""`improve --goal cost` and `improve --match`."""

from dataclasses import replace

import pytest

from ratchet import Usage
from ratchet._improve.backend import REFERENCE
from ratchet._improve.confirm import Aim
from ratchet._improve.cuts import uncovered
from support.lab import Lab
from support.reviser import a_case, a_run

PROMPT = """Answer {{message}} briefly. Be warm and friendly.
Parcels take three days.
Never discuss lawsuits.
Thank people for asking about anything.
Refunds take a week.
"""
TOPICS = ["Parcels"] * 9 + ["Refunds"] + ["Thank"] * 10
CASES = [
    a_case(f"{split}-{n}", f"{topic} {n}", holdout=split == "hidden")
    for split in ("open", "hidden")
    for n, topic in enumerate(TOPICS)
]


def shop(text, case):
    topic = case.input["message"].split()[0]
    failure = None if topic == "Thank" or topic in text else f"No word on {topic}."
    return a_run(case, failure, usage=Usage(input=len(text)))


def cut(agent=shop, margin=0):
    return Lab(agent).improve(CASES, PROMPT, reviser=False, aim=Aim("cost", margin))


def test_with_no_reviser_it_cuts_what_no_case_needs_and_says_what_none_covers():
    ending = cut()
    kept = "Answer {{message}} briefly.\nParcels take three days.\nRefunds take a week.\n"
    assert (ending.confirmed, ending.finalist.text) == (True, kept)
    assert "in tokens is confirmed" in ending.confirmation.finding.reason
    named = sorted(uncovered(ending.finalist.steps, CASES))
    assert named == ["Be warm and friendly.", "Never discuss lawsuits."]


def test_the_margin_lets_a_rare_case_go_and_no_common_one():
    ending = cut(margin=0.05)
    assert ending.confirmed
    assert ("Refunds" in ending.finalist.text, "Parcels" in ending.finalist.text) == (False, True)


@pytest.mark.parametrize("margin", [0, 0.04])
def test_a_cut_that_only_held_out_cases_need_is_not_confirmed(margin):
    def agent(text, case):
        needs = case.id == "hidden-15" and "lawsuits" not in text
        return replace(shop(text, case), status="failed") if needs else shop(text, case)

    assert not cut(agent, margin).confirmed


def test_a_shorter_text_that_costs_more_is_no_saving():
    ending = cut(
        lambda text, case: replace(shop(text, case), usage=Usage(output=999 - 5 * len(text)))
    )
    assert ending.finalist.text == PROMPT


def matching(*lines):
    def agent(text, case):
        knows = text == REFERENCE or "Care." in text or case.input["message"][0] == "T"
        run = a_run(case, None if knows else "Careless.")
        return replace(run, cost=0.01 if text == REFERENCE else 0.001)

    lab = Lab(agent, *lines)
    return lab, lab.improve(CASES, examples=False, aim=Aim("match", 0.02))


def test_the_cheaper_model_is_revised_until_it_matches_and_no_further():
    lab, ending = matching("Care.", "More.")
    assert (ending.confirmed, lab.lines) == (True, ["More."])
    assert "A saving of 90.0% in cost" in ending.confirmation.finding.reason


def test_a_model_that_stays_behind_is_no_match():
    _, ending = matching("Noise.")
    assert not ending.confirmed
    assert "50.0 points lower" in ending.confirmation.finding.reason


AGENT = """
module.exports = class {
  constructor({ config }) { this.config = config; }
  id = () => "desk";
  async callApi(prompt, { vars }) {
    const knows = this.config.rate > 1 || vars.n % 2 || prompt.includes("Care.");
    return { output: knows ? "Right" : "Wrong", cost: this.config.rate * prompt.length / 1e4 };
  }
};
"""


def test_both_goals_through_the_command(project):
    rates = {"large": 10, "small": 1}
    providers = [
        {"id": "file://a.cjs", "label": k, "config": {"rate": v}} for k, v in rates.items()
    ]
    tests = [
        {"vars": {"n": n}, "assert": [{"type": "equals", "value": "Right"}]} for n in range(24)
    ]
    project.write("a.cjs", AGENT)
    project.write("p.md", "Answer {{n}}.\nNever discuss lawsuits.\nCare.\n")
    config = {"prompts": ["file://p.md"], "providers": providers, "tests": tests}
    project.write("promptfooconfig.yaml", config)

    matched = project.report("improve", "--match", "large", "--margin", "2")
    assert (matched["outcome"], matched["version"]) == ("unchanged", None)
    assert "within the margin of 2 points. A saving of 90.0%" in matched["reason"]

    done = project.ratchet("improve", "--goal", "cost", "--from", "small", "--html", "page.html")
    assert (project.path / "p.r1.md").read_text() == "Answer {{n}}.\nCare.\n", done.stderr
    assert "useless:\n  Never discuss lawsuits." in done.stdout
