"""`reprobot action`, as a workflow runs it."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from bot.intake import Report
from bot.report import render_comment
from bot.triage.pipeline import triage
from tests.fake_github import REPOSITORY
from tests.reports import NUMBA, report
from tests.service.harness import REPROBOT

WORKFLOW = Path(__file__).parents[2] / "deploy/reprobot-workflow.yml"
SEARCH = """
    import glob, os, numba
    seen = str(os.environ)
    for path in glob.glob("/proc/*/environ") + glob.glob("/proc/*/cmdline"):
        if os.access(path, os.R_OK):
            seen += open(path).read()
    raise ValueError(f"token seen: {'ghs_' + 'workflow' in seen}")
"""


@pytest.fixture
def action(github, tmp_path):
    github.config[REPOSITORY] = "history: false"

    def run(delivery, **variables):
        event = {name: part for name, part in delivery.payload.items() if name != "installation"}
        (tmp_path / "event.json").write_text(json.dumps(event))
        given = {"GITHUB_EVENT_NAME": delivery.event, "GITHUB_EVENT_PATH": str(tmp_path / "event.json")}
        given |= {"GITHUB_TOKEN": github.workflow_token(), "GITHUB_API_URL": github.url}
        return subprocess.run([REPROBOT, "action"], env=os.environ | given | variables, capture_output=True, text=True)

    return run


def test_the_event_goes_in_and_the_same_comment_comes_out(github, action, settings):
    issue = github.add_issue(report(f"{NUMBA} fails.", SEARCH))
    done = action(github.commented(issue, "/repro"))
    _, comment, reply = issue.comments
    assert (done.returncode, comment.author) == (0, "github-actions[bot]")
    assert "ValueError: token seen: False" in comment.body
    assert comment.body.endswith(render_comment(triage(Report(issue.body), settings)))

    assert action(github.commented(issue, "/repro help")).returncode == 0
    assert (len(issue.comments), comment.edits, reply.edits) == (5, 0, 0)


def test_a_stranger_and_a_plain_comment_get_nothing(github, action):
    issue = github.add_issue(report(f"{NUMBA} fails.", SEARCH))
    for delivery in (github.commented(issue, "/repro", author="stranger"), github.commented(issue, "thanks")):
        assert "ignored" in action(delivery).stderr.splitlines()[-1]
    assert github.count("POST", "") == 0


@pytest.mark.parametrize(("name", "value"), [("GITHUB_TOKEN", ""), ("GITHUB_EVENT_PATH", "/dev/null")])
def test_a_missing_input_is_one_line(github, action, name, value):
    done = action(github.opened(github.add_issue("text")), **{name: value})
    (line,) = done.stderr.splitlines()
    assert (done.returncode, name in line) == (2, True)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not on PATH")
def test_the_workflow_passes_actionlint():
    newer_than_it = 'unexpected key "queue" for "concurrency"'
    done = subprocess.run(["actionlint", "-ignore", newer_than_it, WORKFLOW], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout


def test_no_waiting_event_is_pushed_out_by_a_later_one():
    (job,) = yaml.safe_load(WORKFLOW.read_text())["jobs"].values()
    assert job["concurrency"]["queue"] == "max" and not job["concurrency"].get("cancel-in-progress")
