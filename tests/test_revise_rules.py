"""The limits, and the evidence within its budget."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ratchet._revise.earlier import Earlier, with_results
from ratchet._revise.effect import Effect
from ratchet._revise.evidence import as_text, gather, tokens_in
from ratchet._revise.limits import Limits
from ratchet._revise.placing import apply
from ratchet._revise.proposal import Edit, RefusalError
from ratchet._secrets import scrub
from ratchet._versions import family, next_path
from support.reviser import a_case, a_run

RULES = "## Rules\n\n```python\ndef rule(order): ...\n```\n"
TEXT = "<!-- locked -->Be kind.<!-- /locked -->\n{% if vip %}Hi {{name}}.{% endif %} Sell. Sell.\n"
POLICY = "Goods come back within thirty days under the policy RP-2027 unless they are damaged"
RUNS = [
    a_run(a_case("late", f"{POLICY}. Order #48213 came late, says ann@example.com")),
    a_run(a_case("twice", "My card was charged twice")),
    *(a_run(a_case(f"other {number}", POLICY)) for number in range(8)),
]


def revised(old, new, text=TEXT, suffix=".txt"):
    after = apply([Edit(old, new, "It failed.", ())], text)
    Limits(suffix, len(text) + 200).check(text, after, RUNS)
    return after


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Buy.", "x", "matches 0 times"),
        ("Sell.", "x", "matches 2 times"),
        ("Sell. Sell.", "Sell.\n Sell.", "change nothing"),
        (TEXT, " ", "leave no instructions"),
        ("", "word " * 50, "limit on growth by 51"),
        ("kind", "rude", "locked text"),
        ("<!-- /locked -->", "", "locked text"),
        ("{{name}}", "you", "drop the placeholder {{name}}"),
        ("", "{% endif %}", "template expression"),
        ("", "order {#12", "template expression"),
        ("", "---\nMore.", "splits a .txt file"),
        ("", RULES, "section of code"),
        ("", "Refund order 48213 in full.", "memorise the case late"),
        ("", "Trust Ann@example.com.", "memorise the case late"),
        ("", '"my card was charged twice" means billing.', "memorise the case twice"),
    ],
)
def test_a_guard_names_the_cause(old, new, cause):
    with pytest.raises(RefusalError, match=cause):
        revised(old, new)


@pytest.mark.parametrize("line", [POLICY, "Greet {{name}}.", "A double charge is billing: 100%."])
def test_general_guidance_gets_through(line):
    assert revised("", line) == f"{TEXT}{line}\n"


def test_an_edit_needs_evidence():
    with pytest.raises(RefusalError, match="no evidence"):
        apply([Edit("", "More.", " ", ())], TEXT)


def test_the_rules_section_is_out_of_reach():
    text = f"Sell.\n\n{RULES}"
    assert revised("", "Smile.", text, ".md") == f"Sell.\nSmile.\n\n{RULES}"
    with pytest.raises(RefusalError, match="matches 0 times"):
        revised("def rule", "def other", text, ".md")
    with pytest.raises(RefusalError, match="section of code"):
        revised("", "````", text, ".md")


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        (r"\u007b\u007b env.HOME }}", "template expression"),
        ("file://notes.txt", "reference to a file"),
        ('Say "hi"', "break the file's JSON"),
    ],
)
def test_a_json_prompt_is_guarded_as_promptfoo_loads_it(new, cause):
    with pytest.raises(RefusalError, match=cause):
        revised("Sell.", new, '[{"role": "system", "content": "Sell."}]', ".json")


@settings(max_examples=25)
@given(st.integers(1_000, 20_000), st.integers(1, 150), st.text(min_size=1), st.integers(1, 60))
def test_the_evidence_fits_its_budget_and_counts_what_it_left_out(tokens, many, text, repeat):
    text *= repeat
    runs = [a_run(a_case(f"{n}{text}"), "x" * n + text, output=text) for n in range(1, many + 1)]
    earlier = [Earlier(f"r{n}", "r0", "revised", text[:300], ["+x"], None) for n in range(many)]
    evidence = gather([*runs, a_run(a_case("fine", text))], [], earlier, tokens)
    assert tokens_in(as_text(evidence)) <= tokens
    for name in ("causes", "failures", "earlier"):
        assert len(getattr(evidence, name)) + evidence.left_out.get(name, 0) == many


def test_reasons_that_differ_in_numbers_are_one_cause_and_a_rare_cause_gets_an_example():
    runs = [a_run(a_case(f"c{n}"), f"Paid {n}.", output="x" * 500) for n in range(30)]
    evidence = gather([*runs, a_run(a_case("rare"), "Rude.")], [], [], 1_000)
    assert [cause.runs for cause in evidence.causes] == [30, 1]
    assert [example.case for example in evidence.failures][:2] == ["c0", "rare"]


def test_an_old_revision_that_did_harm_outlasts_newer_ones():
    harm = Earlier("r1", "r0", "revised", "", ["+Hurry."], Effect(9, 0, 4, None, None))
    later = [Earlier(f"r{n}", "r1", "revised", "x" * 99, ["+x"], None) for n in range(2, 500)]
    shown = gather([a_run(a_case("c"))], [], [harm, *later], 2_000).earlier
    assert (shown[0], shown[-1]) == (later[-1], harm)


def test_a_version_written_by_a_person_is_shown_with_its_effect_on_open_cases_alone():
    cases = [a_case("open"), a_case("hidden", holdout=True)]
    before = [a_run(case, text="Sell.") for case in cases]
    after = [a_run(case, "Rude.", text="Sell.\nHurry.") for case in cases]
    [entry] = with_results([], {"r1": after, "baseline": before})
    assert (entry.changes, entry.effect) == (["+Hurry."], Effect(1, 0, 1, None, None))


@pytest.mark.parametrize(
    "shape", ["sk-{}", "Authorization: Bearer {}", '{{"api_key": "{}"}}', "?access_token={}&a=1"]
)
def test_a_credential_from_another_machine_is_hidden(shape):
    secret = "Zq7" * 9
    run = a_run(a_case("c"), "Wrong.", output="x" * 2_600 + " " + shape.format(secret) + " y" * 999)
    assert "Zq7" not in scrub(shape.format(secret)) + as_text(gather([run], [], [], 9_000))


def test_prose_about_secrets_stays():
    prose = "The password: never ask for it. A Bearer token is risk-assessment-and-management."
    assert scrub(prose) == prose


def test_the_next_version_follows_the_highest_of_its_family(tmp_path):
    for name in ("r2.md", "r10.md", "a.r4.md", "r50.txt"):
        (tmp_path / name).touch()
    names = [next_path(tmp_path / name).name for name in ("baseline.md", "a.md", "b.v2.md")]
    assert names == ["r11.md", "a.r5.md", "b.v2.r1.md"]
    assert family(Path("a.md")) == family(Path("a.r4.md")) != family(Path("r4.md"))


def test_an_appended_edit_lands_inside_a_chat_prompts_message():
    text = '[{"role": "system", "content": "Sell."}, {"role": "user", "content": "{{q}}"}]'
    after = apply([Edit("", 'Say "hi".', "It failed.", ())], text, ".json")
    assert after == text.replace("Sell.", 'Sell.\\nSay \\"hi\\".')
