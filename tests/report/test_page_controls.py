"""What a reader can do on the report page, in Chromium and under the server's sandbox."""

import re

import pytest
from playwright.sync_api import expect

from bot.report import IssueLink
from repro_runners.model import Cause, Dossier, Evidence, Findings, PassRecord, Row, StepRecord, TrialRecord
from tests.report.pages import PHONE, diff_of, downloaded, environment, pasted, screenshot

pytestmark = pytest.mark.slow
FIRST = "".join(f"    %v{n} = add i32 %argument, {n}\n" for n in range(1, 3001))
SECOND = FIRST.replace("add i32 %argument, 2000\n", "mul i32 %argument, 2000\n").replace(
    "add i32 %argument, 2001\n", "mul i32 %argument, 2001\n"
)
THIRD = SECOND.replace("add i32 %argument, 5\n", "poison\n")
TEXTS = ("", FIRST, SECOND, THIRD, "10%\r100%\r\ndone\r\n", "a warning", "ret void")
TITLE = "`Fold`: the IR before (-) and after (+)"
SCRIPT = "\nprint('<!-- & \"é\"')\n"
COMMANDS = f"cat > r.py <<'EOF'\n{SCRIPT}print(ir)\nEOF\npython r.py"


def run_of(name, function, old, new, is_finished=True):
    diff = diff_of(TEXTS, old, new)
    return PassRecord(name=name, function=function, is_finished=is_finished, is_changed=old != new, diff=diff)


def trial_of(label, stdout, stderr):
    step = StepRecord(command="python r.py", result="runs to its end", stdout=stdout, stderr=stderr)
    return TrialRecord(label=label, runs=1, steps=(step,))


DOSSIER = Dossier(
    files={"r.py": SCRIPT},
    texts=TEXTS,
    diffs=(diff_of(TEXTS, 1, 2, TITLE),),
    passes=(
        run_of("Fold", "helper", 6, 6),
        run_of("Inline", "kernel", 1, 1),
        run_of("Fold", "kernel", 1, 2),
        run_of("Sink", "kernel", 2, 3),
        run_of("Lower", "kernel", 3, 3, is_finished=False),
    ),
    trials=(trial_of("as reported", 4, 5), trial_of("quiet", 0, 0), trial_of("again", 4, 0)),
)
CAUSE = Cause(
    kind="pass-failure",
    summary="The pass `Fold` leaves the IR ill-formed. The failure comes later, in `Lower`.",
    pass_name="Fold",
    evidence=(Evidence(title=TITLE, text="-add\n+mul", is_diff=True, is_ir=True),),
    commands=COMMANDS,
)
FINDINGS = Findings(
    verdict="reproduced",
    environment=environment(),
    causes=(CAUSE,),
    install="uv venv",
    table=(Row(trial="as reported", result="is killed by `SIGSEGV`, after a long while in a pass"),),
)


@pytest.fixture
def page(page, site, tmp_path):
    page.issue = IssueLink(12, "It crashes", f"{site}/issue.html")
    return page


@pytest.fixture
def report(page, show):
    show(FINDINGS, DOSSIER, issue=page.issue)
    return page


def listed(page):
    return page.locator("#pass-list > :visible > summary .title")


def test_the_cause_leads_to_the_blamed_run_of_its_pass(report):
    expect(report.locator(".blamed > summary")).to_have_text("3. Fold kernel 2 lines changed blamed")
    for name, address in [("Fold", "#pass-3"), ("Lower", "#pass-5")]:
        report.locator("header").get_by_role("link", name=name).click()
        expect(report.locator(f"{address} .row").first).to_be_in_viewport()
    expect(report.locator("#pass-3 .sides > *")).to_have_text(["\u2212 Before", "+ After"])
    expect(report.locator("#pass-5 .sides")).to_have_text("Its input")


def test_what_was_opened_last_has_an_address_and_survives_a_reload(report):
    for address in ("#trial-2", "#pass-4"):
        report.locator(f"{address} > summary").click()
        expect(report).to_have_url(re.compile(f"{address}$"))
    report.locator("#pass-4 .number.new").click()
    report.reload()
    expect(report).to_have_url(re.compile("#pass-4-R5$"))
    expect(report.locator(".line.addressed")).to_contain_text("poison")
    expect(report.locator(".line.addressed")).to_be_in_viewport()
    report.locator("#pass-4 > summary").click()
    expect(report).to_have_url(re.compile("page.html$"))


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 900}], ids=["phone", "laptop"])
@pytest.mark.parametrize(
    ("address", "text"),
    [("#diff-1-L700", "%v700 "), ("#pass-2-R2900", "%v2900 "), ("#pass-3-L2000", "add"), ("#trial-2", "quiet")],
)
def test_an_address_reaches_what_is_folded_or_hidden(page, show, size, address, text):
    page.set_viewport_size(size)
    show(FINDINGS, DOSSIER, at=address)
    expect(page.locator(".addressed")).to_contain_text(text)
    page.evaluate("new Promise(done => setTimeout(done, 200))")  # rows around it are still being drawn
    expect(page.locator(".addressed")).to_be_in_viewport()


@pytest.mark.parametrize("address", ["#pass-99", "#pass-3-R999999", "#%", "#data"])
def test_an_address_of_nothing_breaks_nothing(page, show, address):
    show(FINDINGS, DOSSIER, at=address)
    expect(listed(page)).to_have_count(3)


def test_search_finds_unchanged_passes_functions_and_ir(report):
    report.keyboard.press("/")
    report.keyboard.type("inline")
    expect(listed(report)).to_have_text(["2. Inline"])
    for wanted, found in [
        ("helper", ["1. Fold"]),
        ("ret VOID", ["1. Fold"]),
        ("(", []),
        ("poison", ["4. Sink", "5. Lower"]),
    ]:
        report.get_by_role("searchbox").fill(wanted)
        expect(listed(report)).to_have_text(found)
    report.get_by_role("link", name="adds it at line 5").click()
    expect(report.locator(".line.addressed")).to_contain_text("poison")


@pytest.mark.parametrize(
    ("words", "place"), [("a%20warning", "#trial-1 pre >> nth=1"), ("poison", "#pass-4 pre >> nth=1")]
)
def test_the_browsers_own_search_reaches_folded_text(page, show, words, place):
    show(FINDINGS, DOSSIER, at=f"#:~:text={words}")
    expect(page.locator(place)).to_be_visible()


def test_expand_all_and_collapse_all(report):
    for section, count in [("#passes", 3), ("#trials", 3)]:
        control = report.locator(f"{section} [data-expand] button")
        control.click()
        expect(report.locator(f"{section} .entry[open]")).to_have_count(count)
        expect(control).to_have_text("Collapse all")
        control.click()
        expect(report.locator(f"{section} .entry[open]")).to_have_count(0)


def test_next_and_previous_follow_the_filter(report):
    report.get_by_label("Show those that changed nothing").check()
    report.get_by_label("Function", exact=True).select_option("kernel")
    report.locator("#pass-3 > summary").click()
    report.get_by_role("button", name="Next pass").press("Enter")
    report.keyboard.press("Enter")
    expect(report.locator("#pass-list > [open]")).to_have_id("pass-5")
    expect(report.get_by_role("button", name="Next pass")).to_be_disabled()
    for _ in range(3):
        report.get_by_role("button", name="Previous pass").click()
    expect(report).to_have_url(re.compile("#pass-2$"))
    expect(report.locator("#pass-2 .line").first).to_contain_text("%v1 = add")
    expect(report.get_by_role("button", name="Previous pass")).to_be_disabled()


def test_back_from_the_issue_restores_the_filter_and_its_list(report):
    report.get_by_label("Show those that changed nothing").check()
    report.get_by_role("searchbox").fill("fold")
    for address in ("#trial-2", "#pass-3"):
        report.locator(f"{address} > summary").click()
    report.get_by_role("link", name="#12 It crashes").click()
    expect(report).to_have_title("The issue")
    report.go_back()
    expect(report.get_by_role("searchbox")).to_have_value("fold")
    expect(report.get_by_label("Show those that changed nothing")).to_be_checked()
    expect(listed(report)).to_have_text(["1. Fold", "3. Fold"])
    expect(report.locator("#trial-2")).to_have_attribute("open", "")


def test_streams_are_labelled_and_an_empty_one_says_so(report):
    report.locator("#trials [data-expand] button").click()
    expect(report.locator("#trial-1 .stream")).to_have_text(["Standard output", "Standard error"])
    expect(report.locator("#trial-2 .stream")).to_have_text(["Standard output: nothing", "Standard error: nothing"])
    expect(report.locator("#trial-3 pre")).to_contain_text("done")
    assert report.locator("#trial-3 pre").text_content() == "10%\n100%\ndone\n"


@pytest.mark.parametrize("size", [PHONE, {"width": 1280, "height": 900}], ids=["phone", "laptop"])
@pytest.mark.parametrize(("side", "verb"), [("old", "add"), ("new", "mul")])
def test_a_selection_copies_one_side(report, size, side, verb):
    report.set_viewport_size(size)
    expect(report.locator("#diff-1 .unified")).to_have_count(int(size == PHONE))
    first = report.locator(f"#diff-1 .line.{side}").first
    last = report.locator(f"#diff-1 .line[data-{'l' if side == 'old' else 'r'}='2001']")
    last.scroll_into_view_if_needed()
    start, end = first.bounding_box(), last.bounding_box()
    report.mouse.move(start["x"] + 2, start["y"] + 5)
    report.mouse.down()
    report.mouse.move(end["x"] + end["width"] - 3, end["y"] + end["height"] - 5, steps=4)
    report.mouse.up()
    report.keyboard.press("ControlOrMeta+C")
    lines = [(2000, verb), (2001, verb), (2002, "add")]
    assert pasted(report) == "\n".join(f"    %v{n} = {verb} i32 %argument, {n}" for n, verb in lines)


def test_the_ir_the_script_and_the_commands_are_copied_and_downloaded_exactly(report):
    report.locator("#diff-1").get_by_text("The whole text: After").click()
    assert downloaded(report.get_by_role("button", name="Download diff-1-after.txt")) == ("diff-1-after.txt", SECOND)
    for name, text in [("diff-1-after.txt", SECOND), ("r.py", SCRIPT), ("commands.sh", f"uv venv\n{COMMANDS}\n")]:
        control = report.get_by_role("button", name=f"Copy {name}")
        control.click()
        expect(control).to_have_text("Copied")
        assert pasted(report) == text
    expect(report.locator("#by-hand pre .new")).to_have_text(["print(ir)"])


def test_a_long_fold_keeps_the_focus_and_the_change_near_and_closes_again(report):
    fold, change = report.locator("#diff-1 .fold > summary").first, report.locator("#diff-1 .line.new").first
    top = change.bounding_box()["y"]
    fold.press("Enter")
    expect(report.locator("#diff-1 .line[data-r='1995']")).to_be_in_viewport()
    expect(change).to_be_in_viewport()
    expect(fold).to_be_focused()
    fold.press("Enter")
    assert change.bounding_box()["y"] == top


def test_on_a_phone(page, show):
    page.set_viewport_size(PHONE)
    show(FINDINGS, DOSSIER, issue=page.issue)
    changed = page.locator("#diff-1 .line:is(.old, .new)")
    expect(changed).to_contain_text(["add", "add", "mul", "mul"])
    expect(changed.first).to_be_in_viewport()
    assert changed.first.bounding_box()["width"] > 300
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert page.locator("th").last.bounding_box()["height"] < 40
    assert min(one.bounding_box()["height"] for one in page.locator(":is(nav a, .button, button):visible").all()) >= 44
    screenshot(page, "phone")


def test_the_search_hint_is_as_legible_as_other_quiet_text(report):
    report.emulate_media(color_scheme="dark")
    hint = report.get_by_role("searchbox").evaluate("box => getComputedStyle(box, '::placeholder').color")
    expect(report.locator("#pass-count")).to_have_css("color", hint)
