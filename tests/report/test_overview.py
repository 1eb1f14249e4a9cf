"""A repository's overview, in headless Chromium."""

import datetime

import pytest
from playwright.sync_api import expect

from bot.report import IssueLink
from bot.report.overview import OverviewRow, render_overview
from repro_runners.model import Build, Cause, Change, Findings, History, Mark, Suspect
from tests.report.pages import PHONE, environment, screenshot

pytestmark = pytest.mark.slow
HOSTILE = "<img src=x onerror=alert(1)> " + "unbroken" * 20


def change(before, after):
    before, after = (Build(package="numba", version=version) for version in (before, after))
    return Change(before=before, after=after, is_exact=True)


def row(number, title, signature=None, is_open=True, verdict="reproduced", **history):
    findings = Findings(
        verdict=verdict,
        environment=environment(),
        signature=signature and f"1:{signature * 16}",
        causes=(Cause(kind="pass-failure", summary=f"It fails in `Pass{number}`."),),
        suspects=(Suspect(file=f"numba/core/file{number}.py", why="", repository="numba/numba"),),
        history=History(**history),
    )
    link = IssueLink(number, title, f"https://github.example/issues/{number}")
    return OverviewRow(link, is_open, findings, None, datetime.date(2026, 1, 30 - number))


@pytest.fixture
def overview(page, site, tmp_path):
    still, gone = (Mark(version="0.12", reading=reading) for reading in ("shown", "absent"))
    rows = [
        row(1, "First of two", "a", is_open=False, came=change("0.8", "0.9"), latest=still),
        row(2, "Mended long ago", "b", went=change("0.10", "0.11"), latest=gone),
        row(3, "Second of two", "a", came=change("0.8", "0.9"), latest=still),
        row(4, HOSTILE, came=change("0.9", "0.10"), latest=still),
        row(5, "Unclear", verdict="inconclusive"),
    ]
    (tmp_path / "page.html").write_text(render_overview("example/compiler", rows))
    page.goto(f"{site}/page.html")
    return page


def shown(page):
    return page.locator("tbody tr:visible th a").all_inner_texts()


def test_the_lists_to_act_on_come_first_and_hold_open_issues(overview):
    listed = {name: overview.locator(f"#{name} a").all_inner_texts() for name in ("fixed", "regressions", "duplicates")}
    assert listed == {"fixed": ["#2"], "regressions": ["#4", "#3"], "duplicates": ["#1", "#3"]}
    expect(overview.locator("#fixed")).to_contain_text("Fixed in 0.11.")
    expect(overview.locator("#regressions")).to_contain_text(HOSTILE)


def test_it_filters_and_sorts_and_keeps_a_signatures_issues_together(overview):
    assert shown(overview) == ["#5", "#4", "#1", "#3", "#2"]
    for order, numbers in [("came", "41352"), ("size", "13542"), ("checked", "13245")]:
        overview.get_by_label("Sort by").select_option(order)
        assert shown(overview) == [f"#{number}" for number in numbers]
    overview.get_by_label("Filter by any text").fill("FILE3 pass3")
    assert shown(overview) == ["#3"]
    overview.get_by_label("Filter by any text").fill("")
    overview.get_by_label("Verdict").select_option("reproduced")
    overview.get_by_label("State").select_option("open")
    assert sorted(shown(overview)) == ["#2", "#3", "#4"]
    expect(overview.locator("output")).to_have_text("3 of 5 shown")


def test_it_fits_a_phone(overview):
    overview.set_viewport_size(PHONE)
    screenshot(overview, "overview-phone")
    assert overview.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
