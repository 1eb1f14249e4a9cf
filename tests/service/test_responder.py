"""When the bot speaks, and for whom."""

from repro_runners.model import Findings
from tests.service.harness import complete


def test_a_new_issue_gets_one_comment_and_a_rerun_edits_it(github, triage, server):
    issue = github.add_issue("It breaks")
    complete(server, github.opened(issue))
    (comment,) = issue.bot_comments
    assert "Result of run 1" in comment.body

    issue.body = "It breaks like this"
    complete(server, github.commented(issue, "/repro"))
    assert issue.bot_comments == [comment]
    assert "Result of run 2" in comment.body
    assert (triage.reports[1].body, triage.reports[1].comments) == ("It breaks like this", ("/repro",))


def test_nothing_to_run_is_said_only_when_asked(github, triage, server):
    triage.steps = [Findings(verdict="no-repro")] * 2
    issue = github.add_issue("Please add a feature")
    assert complete(server, github.opened(issue)).state == "done"
    assert issue.bot_comments == []
    complete(server, github.commented(issue, "/repro"))
    assert len(issue.bot_comments) == 1


def test_a_stranger_runs_nothing_and_a_triager_does(github, triage, server):
    github.roles["triager"] = "triage"
    issue = github.add_issue("It breaks")
    assert complete(server, github.commented(issue, "/repro", author="stranger")).state == "done"
    assert triage.reports == issue.bot_comments == []
    complete(server, github.commented(issue, "/repro", author="triager"))
    assert len(issue.bot_comments) == 1
