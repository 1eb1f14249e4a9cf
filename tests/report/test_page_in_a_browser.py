"""The report page in headless Chromium: real findings, a stranger's text, and size."""

from pathlib import Path

import pytest
from playwright.sync_api import expect

import reprobot
from bot.report import IssueLink, render_page
from repro_runners.files.blobs import BlobStore
from repro_runners.model import (
    Build,
    Cause,
    Change,
    Commit,
    Dossier,
    Environment,
    Evidence,
    Findings,
    History,
    Mark,
    PassRecord,
    RegressionTest,
    Row,
    StepRecord,
    Suspect,
    TextDiff,
    TrialRecord,
)
from repro_runners.model.dossier import Parting
from tests.fake_github import REPOSITORY
from tests.report.pages import PHONE, SANDBOX, diff_of, downloaded, pasted, screenshot, witness_of
from tests.service.harness import complete, server_thread

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples"
HOSTILE = '</script></pre>"><img src=planted onerror="document.title=1"><script>document.title=1</script><!-- `<b>`'


def test_a_flags_diff_history_and_downloads_offline(page, tmp_path):
    page.context.set_offline(True)
    page.goto(reprobot.triage(EXAMPLES / "dump-flag-changes-ir.md", history=True).write_page(tmp_path).as_uri())
    expect(page.locator("h1")).to_contain_text("Reproduced on numba-cuda 0.6.0")
    expect(page.locator("#runs")).to_contain_text("NVVM IR differs")
    expect(page.locator("#evidence .line.new mark")).to_have_text("!5, ")
    expect(page.locator(".strip .shown")).to_contain_text("0.6.0")
    expect(page.locator(".strip .absent", has_text="0.7.0")).to_be_visible()
    expect(page.locator("#passes .notice")).to_contain_text("No watched pass differs")
    expect(page.locator("#pass-1 > summary code")).to_have_text("scale")
    expect(page.locator("#trials .symptom").first).to_contain_text("NVVM IR differs")
    expect(page.locator("#by-hand")).to_contain_text("on a real GPU")
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        screenshot(page, scheme)
    assert len(backgrounds) == 2

    page.get_by_text("The packages").press("Enter")
    for name, content in [
        ("scale.py", "def scale"),
        ("requirements.txt", "cuda==0.6.0"),
        ("commands.sh", "reprobot run"),
    ]:
        assert content in downloaded(page.get_by_role("link", name=f"Download {name}"))[1]


def test_a_pass_failure_by_the_link_in_the_comment(page, github, tmp_path, monkeypatch):
    for name, value in (github.environment(tmp_path) | {"REPROBOT_PUBLIC_URL": "https://bot.example"}).items():
        monkeypatch.setenv(name, value)
    github.config[REPOSITORY] = "history: false"
    issue = github.add_issue((EXAMPLES / "tvm-pass-crash.md").read_text())
    with server_thread(None) as server:
        complete(server, github.commented(issue, "/repro"))
        sent = page.goto(server.url + issue.bot_comments[0].body.partition("https://bot.example")[2].partition(">")[0])
        assert sent.headers["content-security-policy"].startswith(SANDBOX)  # under which the other tests run
        page.locator("header").get_by_role("link", name="s_tir.LowerOpaqueBlock").first.click()
        page.reload()
    blamed = page.locator("#pass-list .blamed")
    expect(blamed.locator("> summary")).to_contain_text("s_tir.LowerOpaqueBlock double")
    expect(blamed.locator(".line.new", has_text="pragma_auto_unroll_max_step")).to_be_in_viewport()
    page.locator("#trial-1 > summary").press("Enter")
    expect(page.locator("#trials pre:visible").last).to_contain_text("Segfault")
    page.get_by_role("button", name="Copy commands.sh").click()
    assert pasted(page) == downloaded(page.get_by_role("link", name="Download commands.sh"))[1]
    screenshot(page, "passes")
    page.set_viewport_size(PHONE)
    expect(page.locator("#diff-1 .unified")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    screenshot(page, "narrow")


def test_a_strangers_text_stays_text(page, show):
    diff = TextDiff(
        title=f": {HOSTILE} (-) and {HOSTILE} (+)", old=0, new=1, spans=((0, 1, 0, 1), (-5, 10**12, 7, 10**12))
    )
    step = StepRecord(command=HOSTILE, result=HOSTILE, stdout=1, stderr=99)
    trial = TrialRecord(
        label=HOSTILE, runs=1, steps=(step,), result=HOSTILE, endings=(HOSTILE,), conditions=(HOSTILE,), edits=(diff,)
    )
    run = PassRecord(name=HOSTILE, function=HOSTILE, is_finished=True, is_changed=True, diff=diff)
    dossier = Dossier(
        files={HOSTILE: HOSTILE}, diffs=(diff,), texts=("old", HOSTILE), trials=(trial,), watched=HOSTILE,
        passes=(run, run.model_copy(update={"name": "<b>", "function": "<b>"})),
        parting=Parting(control=HOSTILE, is_shown=True, position=0, diff=diff),
    )  # fmt: skip
    build, evidence = Build(package="numba", version="1"), Evidence(title="`" + HOSTILE, text=HOSTILE)
    change = Change(before=build, after=build, is_exact=False, suspects=(Commit(id=HOSTILE, subject=HOSTILE),))
    findings = Findings(
        verdict="reproduced", reason=HOSTILE, remarks=(HOSTILE,), adaptations=(HOSTILE,), reduced=HOSTILE,
        reduced_command=HOSTILE, commands=HOSTILE, install=HOSTILE, run_options=HOSTILE, build_logs=(evidence,),
        environment=Environment(
            toolchain=HOSTILE, version=HOSTILE, python=HOSTILE, packages={HOSTILE: HOSTILE}, device="compile-only"
        ),
        causes=(Cause(kind="pass-failure", summary=HOSTILE, pass_name=HOSTILE, evidence=(evidence,)),),
        suspects=(Suspect(file="a/b.py", name=HOSTILE, why=HOSTILE, repository="a/b"),),
        table=(Row(trial=HOSTILE, result=HOSTILE),), witness=witness_of({"r.py": HOSTILE}),
        regression_test=RegressionTest(text=HOSTILE, fails_on=HOSTILE, passes_on=HOSTILE),
        history=History(releases=(Mark(version=HOSTILE, reading="shown"),), came=change),
    )  # fmt: skip
    show(findings, dossier, issue=IssueLink(7, f"</title>{HOSTILE}", "javascript:document.title=1"), earlier=[findings])
    page.set_viewport_size({"width": 1280, "height": 12000})  # so that all is drawn
    page.evaluate("document.querySelectorAll('details').forEach(fold => { fold.open = true; })")
    page.get_by_role("searchbox").fill("<")
    expect(page.locator(".undrawn")).to_have_count(0)
    expect(page.locator("#trials pre").first).to_have_text(HOSTILE)
    assert (page.locator("img, b").count(), page.locator("script").count()) == (0, 2)
    assert page.locator("a:not([href^='#'], [download])").count() == 0
    assert page.title().startswith("#7 </title></script>")


def test_the_policy_stops_a_script_that_got_past_the_escaping(page, tmp_path):
    text = render_page(Findings(verdict="no-repro"), BlobStore(tmp_path))
    (tmp_path / "page.html").write_text(text.replace("<main>", "<main><script>document.title = 'ran'</script>"))
    page.goto((tmp_path / "page.html").as_uri())
    assert page.title() != "ran"
    assert "Content Security Policy" in page.faults.pop()


@pytest.mark.parametrize("every", [20_000, 1])
def test_a_dump_of_50000_lines_makes_few_rows(page, show, every):
    old, new = (
        "\n".join(f"  %v{n} = {verb if n % every == 0 else 'add'} i32 %v{n - 1}, 1" for n in range(1, 50_001))
        for verb in ("add", "mul")
    )
    findings = Findings(verdict="reproduced", evidence=(Evidence(title="IR", text=""),))
    show(findings, Dossier(diffs=(diff_of((old, new), 0, 1),), texts=(old, new)))
    expect(page.locator(".line.new mark").first).to_have_text("mul")
    rows = page.locator(".row").count()
    page.locator(".fold > summary").first.click()
    page.locator(".fold[open] .row").last.wait_for()
    assert rows < page.locator(".row").count() < 700


def test_5000_passes_expanded_make_few_rows(page, show):
    texts = tuple("\n".join(f"line {line} after pass {n}" for line in range(20)) for n in range(5001))
    passes = (
        PassRecord(
            name="p",
            is_finished=True,
            is_changed=True,
            diff=TextDiff(title="", old=n, new=n + 1, spans=((0, 20, 0, 20),)),
        )
        for n in range(5000)
    )
    show(Findings(verdict="reproduced"), Dossier(passes=tuple(passes), texts=texts))
    page.locator("#passes [data-expand] button").click()
    expect(page.locator("#pass-1 .row").first).to_be_visible(timeout=30_000)
    assert page.locator("#pass-5000").get_attribute("open") is not None
    assert page.locator(".row").count() < 1000
