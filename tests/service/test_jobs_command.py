"""`reprobot jobs`, beside a running server."""

import subprocess
import sys

from typer.testing import CliRunner

from bot.cli.jobs import app
from repro_runners.model import Findings
from tests.service.harness import bug, complete, ended


def jobs(*arguments, status=0):
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == status, result.output
    return result.output


def test_list_and_show(github, triage, server):
    assert jobs("list") == "No jobs.\n"
    triage.steps = [Findings(verdict="inconclusive", reason="It said \x1b[2J")]
    job = complete(server, github.commented(github.add_issue(bug()), "/repro"))
    _, row = jobs("list", "--state", "done", "--repository", "Example/Compiler").splitlines()
    assert all(part in row for part in ("example/compiler#1", "/repro by reporter", "posted: inconclusive"))
    assert jobs("list", "--state", "failed") == "No jobs.\n"
    shown = jobs("show", str(job.id))
    assert shown == jobs("show", job.delivery)
    assert "It said" in shown
    assert "\x1b" not in shown


def test_cancel_interrupts_a_run_and_retry_finishes_it(github, triage, server):
    issue, run = github.add_issue(bug()), triage.hold()
    delivery = run.start(server, github.opened(issue))
    assert "only a failed or cancelled" in jobs("retry", delivery.id, status=2)
    jobs("cancel", delivery.id)
    assert run.over.wait(60)
    assert issue.comments == []
    jobs("retry", delivery.id)
    assert (ended(server, delivery).state, len(issue.bot_comments)) == ("done", 1)
    assert "already ended" in jobs("cancel", delivery.id, status=2)


def test_a_retry_may_not_overwrite_a_newer_run(github, triage, server):
    issue = github.add_issue(bug())
    first = triage.hold().start(server, github.opened(issue))
    complete(server, github.commented(issue, "/repro"))
    assert "newer run" in jobs("retry", first.id, status=2)


def test_an_unknown_job_is_one_line(server):
    for name in ("7", "9" * 30, "'; --"):
        assert jobs("show", name, status=2).startswith("reprobot: there is no job")


def test_a_missing_store_is_not_made(tmp_path):
    assert "REPROBOT_DATA_DIR" in jobs("list", status=2)
    assert not (tmp_path / "data").exists()


def test_loading_the_command_imports_nothing_heavy():
    script = "import sys, bot.cli.jobs; print({'aiohttp', 'github', 'pydantic'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "set()\n"
