"""What people come to a page for, in each browser, on a desktop and on a phone."""

import json
import re
import socket
import subprocess
import time
from contextlib import contextmanager
from functools import partial

import pytest
from playwright.sync_api import expect

from support import ordinary, shop
from support.coin import alike, lay_out, saved
from support.project import BIN

SCREENS = {"desktop": {"width": 1280, "height": 800}, "phone": {"width": 360, "height": 740}}


@pytest.fixture
def everywhere(launch):
    """Opens a page in each browser and screen in turn. It must fit, and raise no error."""

    def pages(path):
        for name in ("chromium", "firefox"):
            for screen in SCREENS.values():
                page, errors = launch(name).new_page(viewport=screen), []
                page.on("pageerror", partial(errors.insert, 0))
                page.goto(path.as_uri())
                assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
                yield page
                page.close()
                assert not errors

    return pages


def test_a_blocked_gate_answers_on_its_first_screen(suite, everywhere):
    suite.keep_only("ambiguous-item", "warranty")
    shop.commit(suite)
    version = suite.path / "agents/retail/instructions/baseline.md"
    version.write_text(re.sub(r".*ask before you act.*\n", "", version.read_text()))
    gate = "gate", "--base-ref", "HEAD", "--model", "standin", "--html", "gate.html"
    assert suite.ratchet(*gate).returncode == 1

    for page in everywhere(suite.path / "gate.html"):
        expect(page.locator("h1")).to_have_text("Blocked")
        expect(page.locator("header .removed")).to_contain_text("ask before you act")
        expect(page.locator(".broken")).to_contain_text("retail/ambiguous-item-0 is broken")
        expect(page.locator(".action")).to_be_in_viewport(ratio=1)
        expect(page.locator(".tile").first).not_to_be_in_viewport()

        page.click(".action")
        base, own = (page.locator(f"[data-pane='{side}'] .run[open]") for side in (0, 1))
        expect(base.locator(".pill")).to_have_text("passed")
        expect(own.locator(".pill")).to_have_text("failed")
        expect(base.locator(".parted")).to_contain_text("Which do you mean?")
        expect(own.locator(".parted")).to_contain_text("get_record")
        expect(own.locator(".wrong summary b")).to_have_text("refund")
        is_wide = page.viewport_size["width"] > 1000
        assert (base.bounding_box()["y"] == own.bounding_box()["y"]) == is_wide
        page.click(".jump")
        expect(own.locator(".parted")).to_be_in_viewport()


def test_an_ordinary_project(project, everywhere):
    ordinary.lay_out(project, cases=100)
    project.evaluate()
    shown = project.ratchet("compare", "out.json", "--html", "page.html").stdout
    assert "Against prompt 1 (...Be thorough.)@small on 99 cases" in shown
    assert "Now fails: ...and would like to know about order 1 [" in shown
    assert not re.search("Row #|You are a support|Broke|Always", shown)
    whole = f"{' '.join(ordinary.PROMPTS[0].split())}@small"
    for name in (whole, "prompt 1@small"):
        assert project.ratchet("compare", "out.json", "--base", name).returncode == 0

    for page in everywhere(project.path / "page.html"):
        rows, drawer = page.locator(".grid tbody tr:not([hidden])"), page.locator("dialog")
        expect(page.locator("h1")).to_contain_text("less often")
        expect(page.locator("header .note")).to_contain_text("4 runs could not be graded")
        expect(page.locator(".facts").first).to_contain_text("$0.00002 a run")

        expect(page.locator("[data-filter=broke]")).to_have_text("Now fails 32")
        rows.last.scroll_into_view_if_needed()
        page.evaluate("scrollBy(0, 300)")
        expect(page.locator(".grid thead th").last).to_be_in_viewport(ratio=0.99)
        page.locator("select").first.select_option(index=3)
        page.locator("select").last.select_option(index=1)
        page.click("[data-filter=mended]")
        expect(page.locator("output")).to_have_text("12 of 31")
        page.click("[data-filter=all]")

        page.fill("input", "sorry PARCEL94")
        expect(rows).to_have_count(1)
        cell = page.get_by_role("button", name=re.compile(r"order 94 .*brief.*small: failed"))
        cell.press("Enter")
        expect(drawer.locator(".finding:visible")).to_have_text(
            "Score 0.5, below the threshold of 0.7"
        )
        page.evaluate("history.back()")
        expect(drawer).to_be_hidden()
        expect(cell).to_be_focused()

        page.fill("input", "طلبي")
        expect(rows.locator("th")).to_contain_text([ordinary.ARABIC])
        rows.locator("button").first.click()
        expect(drawer).to_be_visible()
        assert drawer.locator(".run[open]:visible pre").evaluate(_STARTS_ON_THE_RIGHT)


_STARTS_ON_THE_RIGHT = """element => {
    const text = element.firstChild, range = document.createRange();
    const left = (at) => (range.setStart(text, at), range.setEnd(text, at + 1), range.getBoundingClientRect().left);
    return left(0) > left(4) && left(0) > element.getBoundingClientRect().right - 40;
}"""  # noqa: E501


def test_a_critical_check_that_fails_in_a_passing_run_is_red_and_opens(project, launch):
    results = json.loads(saved(project.path / "r.json", a=alike("P"), b=alike("P")).read_text())
    results["results"]["results"][-1]["gradingResult"]["componentResults"][0]["pass"] = False
    project.write("r.json", results)
    gate = "gate", "r.json", "--base", "a", "--candidate", "b", "--critical", "answer"
    assert project.ratchet(*gate, "--html", "r.html").returncode == 1
    with launch("chromium").new_page() as page:
        page.goto((project.path / "r.html").as_uri())
        page.click(".grid .cell.failed")
        expect(page.locator("dialog .finding:visible")).to_contain_text(["Must always", "answer"])


def test_an_inconclusive_gate_says_how_many_cases_never_ran(project, tmp_path):
    lay_out(project, cases=24, old="", new="")
    gate = "gate", "--base", "old", "--candidate", "new", "--max-runs", "10", "--html", "r.html"
    done = project.ratchet(*gate, CALLS=str(tmp_path / "calls"))
    assert "19 of 24 cases never ran." in done.stdout
    assert "19 of 24 cases never ran." in (project.path / "r.html").read_text()


@contextmanager
def viewer(project):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [BIN / "promptfoo", "view", "--no", "--port", str(port)]
    with subprocess.Popen(command, cwd=project.path, env=project.environment()) as running:
        try:
            while running.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}/eval"
        finally:
            running.kill()


def test_promptfoos_viewer_shows_request_steps_and_reply_and_finds_a_case(suite, launch):
    suite.keep_only("ambiguous-item", "warranty")
    rows = suite.evaluate("--filter-providers", "retail")
    assert rows[0]["response"]["output"]["steps"]
    with viewer(suite) as address, launch("chromium").new_page() as page:
        page.goto(address)
        cells = page.locator("td", has_text="Request:")
        expect(cells).to_have_count(2, timeout=60_000)
        page.get_by_placeholder(re.compile("Search", re.I)).fill("ambiguous-item")
        expect(cells).to_have_count(1, timeout=20_000)
        expect(cells).to_contain_text(
            re.compile(r"return my jacket.*Step 1: get_record\(CUS-1\)", re.S)
        )
        assert "ratchet_format" not in page.inner_text("body")
