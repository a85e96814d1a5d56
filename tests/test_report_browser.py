"""The report as the commands write it, in Chromium."""

import json

import pytest
from playwright.sync_api import expect

from ratchet._agent.steps import ModelStep, ToolStep, Transcript, UserStep
from ratchet._files import digest
from ratchet._revise import history
from ratchet._revise.proposal import Edit
from support.coin import alike, lay_out, saved

MARKUP = (
    "</title></script></pre>\"'><img src=x onerror=alert(1)> <b id=leak>`code` @octocat "
    "=SUM(A1) {{ 7*7 }} &amp;"
)


@pytest.fixture(scope="module")
def browser(launch):
    return launch("chromium")


@pytest.fixture
def visit(browser):
    """Runs a command with --html and opens the page, which must ask for nothing and log nothing."""
    page, trouble = browser.new_page(offline=True), []
    page.on("console", lambda message: trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("request", lambda r: r.is_navigation_request() or trouble.append(r.url))

    def write_and_open(project, *arguments, code=0, **variables):
        done = project.ratchet(*arguments, "--html", "le rapport/é.html", **variables)
        assert done.returncode == code, done.stdout + done.stderr
        page.goto((project.path / "le rapport/é.html").as_uri())
        assert_fits_a_phone(page)
        return page

    yield write_and_open
    page.close()
    assert not trouble


def assert_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_5000_cases_can_be_filtered_and_any_failure_opened(project, visit):
    new = alike("P", 5000, c4321="F") | alike("F", 100)
    saved(project.path / "r.json", old=alike("P", 5000) | alike("F", 90), new=new)
    page = visit(project, "compare", "r.json")
    assert (project.path / "le rapport/é.html").stat().st_size < 1_500_000
    rows = page.locator(".grid tbody tr:not([hidden])")
    expect(rows).to_have_count(12)
    page.get_by_text("Differ 11").click()
    expect(rows).to_have_count(11)
    page.get_by_text("Not passing 101").click()
    page.get_by_text("Show more").click()
    expect(rows).to_have_count(101)
    for name in ("c4321", "c89"):
        page.fill("input", name.upper())
        expect(rows).to_have_count(1)
        rows.locator("button").last.click()
        expect(page.locator("dialog h2")).to_have_text(name)
        expect(page.locator("dialog .finding:visible").last).to_have_text("answer why")
        page.keyboard.press("Escape")
        expect(page.locator("dialog")).to_be_hidden()


@pytest.fixture
def marked_up(project):
    """Results with markup wherever a user or a model can put text."""
    steps = [
        UserStep(start=0, text=f"user {MARKUP} \x1b[2J \ud800"),
        ModelStep(start=0, text=f"reply {MARKUP}", stop="end", usage=None, cost=1),
        ToolStep(start=0, name=MARKUP, role=None, arguments=f"args {MARKUP}", result=MARKUP),
        UserStep(start=1, text=f"hunter2-hunter2 and sk-{'a' * 30} " + "long " * 5000),
    ]
    evidence = {"last": {"board": '<>&"', "cell": 0, "mark": MARKUP}}
    labels = {"old": {f"case {MARKUP}": "PPPPP"}, f"new {MARKUP}": {f"case {MARKUP}": "FFFFF"}}
    results = json.loads(saved(project.path / "r.json", **labels).read_text())
    for row in results["results"]["results"]:
        row["response"]["output"] = Transcript(MARKUP, "m", evidence, steps).to_json()
        row["gradingResult"]["componentResults"][0]["reason"] = f"reason {MARKUP}"
    project.write("r.json", results)
    attempt = history.Attempt(
        time="2027-01-01",
        parent="old",
        parent_sha256=digest("old"),
        result_sha256=digest(f"new {MARKUP}"),
        version=None,
        status="revised",
        rationale=f"rationale {MARKUP}",
        edits=[Edit("old", f"new {MARKUP}", f"because {MARKUP}", [MARKUP])],
        reviser=MARKUP,
        tokens=None,
        cost=None,
    )
    history.record(project.path, attempt)
    return project


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (["compare", "--by", "id"], 0),
        (["gate", "--base", "old", "--candidate", f"new {MARKUP}"], 1),
    ],
)
def test_markup_stays_text_and_secrets_stay_out(marked_up, visit, options, code):
    page = visit(marked_up, *options, "r.json", code=code, SOME_KEY="hunter2-hunter2")
    for place in ("case", "new", "rationale", "because"):
        assert f"{place} {MARKUP}" in page.inner_text("main")
    page.click(".grid button.failed")
    drawer = page.locator("dialog[open]")
    for place in ("reason", "user", "reply", "args"):
        expect(drawer).to_contain_text(f"{place} {MARKUP}")
    expect(drawer).to_contain_text(r"\x1b[2J \ud800")
    expect(drawer).to_contain_text("[SOME_KEY] and [secret]")
    expect(drawer).to_contain_text("more characters in the saved runs")
    expect(page.locator("img, #leak, a")).to_have_count(0)


def test_the_policy_runs_no_other_script(project, browser):
    saved(project.path / "r.json", old=alike("P"))
    project.ratchet("compare", "r.json", "--html", "r.html")
    path = project.path / "r.html"
    path.write_text(path.read_text().replace("<h1>", "<h1><script>window.ran = true</script>"))
    with browser.new_page() as page:
        page.goto(path.as_uri())
        assert page.evaluate("window.ran") is None
        expect(page.locator("output")).to_have_text("10 of 10")


def test_a_gate_that_stops_early_shows_its_runs_and_resumes(project, visit, tmp_path):
    lay_out(project, cases=3, old="", new="breaks:c1")
    gate = ("gate", "--base", "old", "--candidate", "new")
    page = visit(project, *gate, "--max-runs", "6", code=3, CALLS=str(tmp_path / "calls"))
    expect(page.locator("h1")).to_have_text("Inconclusive")
    expect(page.locator("header")).to_contain_text("--max-runs 1666")
    expect(page.locator(".grid tbody tr")).to_have_count(3)

    page = visit(project, *gate, code=1, CALLS=str(tmp_path / "calls"))
    expect(page.locator("h1")).to_have_text("Blocked")
    expect(page.locator("header")).to_contain_text("Resumed with 6 runs")
    expect(page.locator(".grid tbody th").first).to_have_text("c1")
    expect(page.locator("main .added")).to_contain_text("breaks:c1")
    expect(page.locator("header")).to_contain_text("To blame for c1: prompts/new.md:1")
    expect(page.get_by_role("img", name="Pass rate against cost")).to_be_visible()


def test_a_gate_with_no_runs_has_a_page_in_light_and_dark(project, visit):
    saved(project.path / "r.json", old={}, new={})
    page = visit(project, "gate", "r.json", "--base", "old", "--candidate", "new", code=3)
    expect(page.locator("header")).to_contain_text("There are no runs")
    for scheme, colour in (("light", "rgb(247, 247, 245)"), ("dark", "rgb(16, 18, 22)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", colour)


def test_improve_shows_held_out_runs_and_its_reasons(suite, visit):
    suite.keep_only("recall", "delivery-exception", "earlier-partial-refund")
    page = visit(suite, "improve", "--from", "retail/baseline", RATCHET_CASES="5")
    expect(page.locator("h1")).to_have_text("A gain is confirmed")
    expect(page.locator("header .standin")).to_contain_text("not an LLM")
    names = [f"agents/retail/instructions/{name}.md" for name in ("baseline", "r1")]
    expect(page.locator(".version h3 bdi")).to_have_text(names)
    expect(page.locator(".grid thead th")).to_have_text(["Case", *names])
    expect(page.locator("header")).to_contain_text("What the search cost")
    expect(page.locator(".diff .added + .why").first).to_contain_text("Failed runs")
    expect(page.locator(".attempt").first).to_contain_text("kept")
    expect(page.get_by_role("img", name="Pass rate against time")).to_have_count(0)


def test_learn_shows_curves_and_draws_each_move(suite, visit):
    page = visit(suite, "learn", "tictactoe", "--memory", "lessons", "--runs", "2")
    expect(page.locator("header .standin")).to_contain_text("not an LLM")
    expect(page.locator("polyline")).to_have_count(4)
    expect(page.locator(".episodes button")).to_have_count(24)
    page.click(".episodes .failed")
    moves = page.inner_text("dialog[open] .note").split()[1:]
    expect(page.locator("dialog .move text")).to_have_text([move[0] for move in moves])
    expect(page.locator("dialog figcaption")).to_have_text([f"{m[0]} {m[1]}" for m in moves])
