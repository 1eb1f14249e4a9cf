"""The report page in headless Chromium. SCREENSHOTS names a folder to keep pictures of it in."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import reprobot
from bot.report import render_page
from repro_runners.files.blobs import BlobStore
from repro_runners.matching.divergence import Differ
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
    Row,
    StepRecord,
    TextDiff,
    TrialRecord,
)
from repro_runners.toolchains import TOOLCHAINS
from tests.fake_github import REPOSITORY
from tests.service.harness import complete, server_thread

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parents[2] / "examples"
HOSTILE = '</script></pre>"><img src=planted onerror="document.title=1"><script>document.title=1</script><!-- `<b>`'
QUIET = ("background-networking", "component-update", "sync", "quic", "gpu")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        flags = [f"--disable-{name}" for name in QUIET]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    """It fails the test on any error, any breach of the page's policy, and any request but for the page itself."""
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or faults.append(request.url))
        page.faults = faults
        yield page
        assert faults == []


def screenshot(page, name):
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)


def opened(page, tmp_path, findings, dossier):
    blobs = BlobStore(tmp_path / "blobs")
    findings = findings.model_copy(update={"dossier": blobs.put(dossier.model_dump_json().encode())})
    (tmp_path / "page.html").write_text(render_page(findings, blobs))
    page.goto((tmp_path / "page.html").as_uri())


def test_a_flags_diff_history_and_downloads_offline(page, tmp_path):
    page.context.set_offline(True)
    page.goto(reprobot.triage(EXAMPLES / "dump-flag-changes-ir.md", history=True).write_page(tmp_path).as_uri())
    expect(page.locator("h1")).to_contain_text("Reproduced on numba-cuda 0.6.0")
    expect(page.locator("#runs")).to_contain_text("NVVM IR differs")
    expect(page.locator("#evidence td.new mark")).to_have_text("!5, ")
    expect(page.locator(".strip .shown")).to_contain_text("0.6.0")
    expect(page.locator(".strip .absent", has_text="0.7.0")).to_be_visible()
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        screenshot(page, scheme)
    assert len(backgrounds) == 2

    page.keyboard.press("Tab")
    rows = page.locator("#evidence tr").count()
    page.keyboard.press("Enter")
    assert page.locator("#evidence tr").count() > rows
    expect(page.locator("#evidence :focus")).to_have_count(1)

    for name, content in [("scale.py", "def scale"), ("requirements.txt", "numba-cuda==0.6.0"), ("commands.sh", "uv ")]:
        with page.expect_download() as started:
            page.get_by_role("link", name=name).press("Enter")
        assert content in Path(started.value.path()).read_text()


def test_a_pass_failure_by_the_link_in_the_comment(page, github, tmp_path, monkeypatch):
    for name, value in (github.environment(tmp_path) | {"REPROBOT_PUBLIC_URL": "https://bot.example"}).items():
        monkeypatch.setenv(name, value)
    github.config[REPOSITORY] = "history: false"
    issue = github.add_issue((EXAMPLES / "tvm-pass-crash.md").read_text())
    with server_thread(None) as server:
        complete(server, github.commented(issue, "/repro"))
        page.goto(server.url + issue.bot_comments[0].body.partition("https://bot.example")[2].partition(">")[0])
    entries = page.locator("#pass-list > :visible")
    changing = entries.count()
    page.get_by_label("Show those that changed nothing").press("Space")
    assert 0 < changing < entries.count()
    page.keyboard.press("/")
    page.keyboard.type("opaqueblock")
    expect(entries).to_have_count(1)
    entries.locator("summary").press("Enter")
    expect(entries).to_contain_text("pragma_auto_unroll_max_step")
    page.locator("#trials summary").first.press("Enter")
    expect(page.locator("#trials pre:visible").last).to_contain_text("Segfault")
    with page.expect_download():
        page.get_by_role("link", name="commands.sh").click()
    screenshot(page, "passes")
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
    screenshot(page, "narrow")


def test_a_strangers_text_stays_text(page, tmp_path):
    diff = TextDiff(title=HOSTILE, old=0, new=1, spans=((0, 1, 0, 1), (-5, 10**12, 7, 10**12)))
    step = StepRecord(command=HOSTILE, result=HOSTILE, stdout=1, stderr=99)
    dossier = Dossier(
        files={HOSTILE: HOSTILE}, diffs=(diff,), texts=("old", HOSTILE),
        passes=(PassRecord(name=HOSTILE, is_finished=True, is_changed=True, diff=diff),),
        trials=(TrialRecord(label=HOSTILE, runs=1, steps=(step,)),),
    )  # fmt: skip
    build = Build(package="numba", version="1")
    change = Change(before=build, after=build, is_exact=False, suspects=(Commit(id=HOSTILE, subject=HOSTILE),))
    findings = Findings(
        verdict="reproduced", reason=HOSTILE, remarks=(HOSTILE,), adaptations=(HOSTILE,), reduced=HOSTILE,
        environment=Environment(toolchain=HOSTILE, version=HOSTILE, python=HOSTILE, packages={}, device="cpu"),
        causes=(Cause(kind="pass-failure", summary=HOSTILE, evidence=(Evidence(title="`" + HOSTILE, text=HOSTILE),)),),
        table=(Row(trial=HOSTILE, result=HOSTILE),),
        history=History(releases=(Mark(version=HOSTILE, reading="shown"),), came=change),
    )  # fmt: skip
    opened(page, tmp_path, findings, dossier)
    for summary in page.locator("summary").all():
        summary.click()
    expect(page.locator("#trials pre").first).to_contain_text("<img src=planted")
    assert (page.locator("img, b").count(), page.locator("script").count()) == (0, 2)
    assert page.title().startswith("Reproduced")


def test_the_policy_stops_a_script_that_got_past_the_escaping(page, tmp_path):
    text = render_page(Findings(verdict="no-repro"), BlobStore(tmp_path))
    (tmp_path / "page.html").write_text(text.replace("<main>", "<main><script>document.title = 'ran'</script>"))
    page.goto((tmp_path / "page.html").as_uri())
    assert page.title() != "ran"
    assert "Content Security Policy" in page.faults.pop()


@pytest.mark.parametrize("every", [20_000, 1])
def test_a_dump_of_50000_lines_makes_few_rows(page, tmp_path, every):
    old, new = (
        "\n".join(f"  %v{n} = {verb if n % every == 0 else 'add'} i32 %v{n - 1}, 1" for n in range(1, 50_001))
        for verb in ("add", "mul")
    )
    diff = TextDiff(title="IR", old=0, new=1, spans=tuple(Differ(TOOLCHAINS["numba"]).spans(old, new)))
    findings = Findings(verdict="reproduced", evidence=(Evidence(title="IR", text=""),))
    opened(page, tmp_path, findings, Dossier(diffs=(diff,), texts=(old, new)))
    print("ms to load:", page.evaluate("performance.getEntriesByType('navigation')[0].loadEventEnd"))
    expect(page.locator("td.new mark").first).to_have_text("mul")
    rows = page.locator("tr").count()
    page.get_by_role("button").first.click()
    assert rows < page.locator("tr").count() < 500
