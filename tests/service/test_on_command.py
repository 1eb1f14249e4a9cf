"""What `/repro` does, and for whom."""

import pytest

from repro_runners.model import Findings
from tests.fake_github import REPOSITORY
from tests.service.harness import admitted, bug, complete, ended, server_thread


def test_a_rerun_reads_the_issue_again_and_edits_the_comment(github, triage, server):
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    (comment,) = issue.bot_comments
    issue.body = bug(2)
    complete(server, github.commented(issue, "/repro"))
    assert issue.bot_comments == [comment]
    assert "Result of run 2" in comment.body
    assert (triage.reports[1].body, triage.reports[1].comments) == (bug(2), ("/repro",))


def test_a_command_is_answered_even_with_nothing_to_run_on_a_closed_issue(github, triage, server):
    triage.steps = [Findings(verdict="no-repro")]
    issue = github.add_issue("Please add a feature")
    github.closed(issue)
    complete(server, github.commented(issue, "/repro"))
    assert len(issue.bot_comments) == 1


@pytest.mark.parametrize(
    ("who_may", "permitted"),
    [
        ("maintainers", {"maintainer"}),
        ("author", {"maintainer", "reporter"}),
        ("anyone", {"maintainer", "reporter", "stranger"}),
    ],
)
def test_who_may(github, server, who_may, permitted):
    github.config[REPOSITORY] = f"who_may: {who_may}"
    for sender in ("maintainer", "reporter", "stranger"):
        issue = github.add_issue(bug())
        complete(server, github.commented(issue, "/repro", author=sender))
        expected = (["eyes"], 1) if sender in permitted else ([], 0)
        assert (issue.comments[0].reactions, len(issue.bot_comments)) == expected


def test_the_reaction_and_help_do_not_wait_for_an_investigation(github, triage, server):
    run = triage.hold()
    run.start(server, github.opened(github.add_issue(bug())))
    issue = github.add_issue(bug())
    admitted(server, github.commented(issue, "/repro"))
    complete(server, github.commented(issue, "/repro help"))
    assert issue.comments[0].reactions == ["eyes"]
    assert "/repro cancel" in issue.replies[0].body
    assert not run.over.is_set()


def test_a_failed_reaction_does_not_stop_the_run(github, server):
    github.fail("POST", "/reactions", times=100)
    assert complete(server, github.commented(github.add_issue(bug()), "/repro")).note == "posted: reproduced"


@pytest.mark.parametrize(
    ("command", "config", "said"),
    [
        ("/repro help", "", "/repro cancel"),
        ("/repro cancle", "", "was not run"),
        ("/repro cancel", "", "no run to cancel"),
        ("/repro gpu", "", "needs a maintainer"),
        ("/repro", "automatic: true\nwho_may: friends", "line 2"),
    ],
)
def test_an_answer_without_a_run_keeps_the_findings(github, triage, server, command, config, said):
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    github.config[REPOSITORY] = config
    complete(server, github.commented(issue, command))
    (comment,), (reply,) = issue.bot_comments, issue.replies
    assert (said in reply.body, comment.edits) == (True, 0)
    assert len(triage.reports) == 1


def test_the_arguments_and_the_config_reach_the_investigation(github, triage, server):
    github.config[REPOSITORY] = "toolchain: numba"
    issue = github.add_issue(bug())
    complete(server, github.commented(issue, "/repro gpu numba==0.61.0", author="maintainer"))
    complete(server, github.commented(issue, "/repro"))
    first, second = triage.reports
    assert (first.overrides.gpu, first.overrides.versions, first.toolchain) == (True, {"numba": "0.61.0"}, "numba")
    assert (first.may_use_gpu, second.may_use_gpu) == (True, False)


def test_a_pull_request_is_answered_in_its_conversation(github, triage, server):
    pull_request = github.add_pull_request("A fix")
    complete(server, github.commented(pull_request, "/repro"))
    complete(server, github.review_commented(pull_request, bug(7, prose="/repro")))
    (comment,) = pull_request.bot_comments
    assert "Result of run 2" in comment.body
    assert pull_request.review_comments[0].reactions == ["eyes"]
    assert "lambda: 7" in triage.reports[1].overrides.code


def test_cancel_stops_the_run_and_says_so_even_after_a_failed_post(github, triage, server):
    issue, run = github.add_issue(bug()), triage.hold()
    first = run.start(server, github.opened(issue))
    github.fail("POST", "/comments$")
    complete(server, github.commented(issue, "/repro cancel"))
    assert run.over.wait(60)
    assert ended(server, first).state == "cancelled"
    assert "was cancelled" in issue.replies[0].body


def test_the_author_cannot_cancel_or_supersede_a_maintainers_run(github, triage, server):
    issue, run = github.add_issue(bug()), triage.hold()
    first = run.start(server, github.commented(issue, "/repro", author="maintainer"))
    complete(server, github.commented(issue, "/repro cancel"))
    assert "The run goes on" in issue.replies[0].body
    admitted(server, github.commented(issue, "/repro"))
    run.released.set()
    assert ended(server, first).state == "done"


def test_a_command_takes_the_place_of_the_unasked_run_alone(github, triage, server):
    issue, second = github.add_issue(bug()), github.add_issue(bug())
    unasked = triage.hold().start(server, github.opened(issue))
    complete(server, github.commented(issue, "/repro"))
    assert (ended(server, unasked).state, len(issue.replies)) == ("cancelled", 1)

    run = triage.hold()
    first = run.start(server, github.commented(second, "/repro numba==0.60.0"))
    later = admitted(server, github.commented(second, "/repro numba==0.61.0"))
    run.released.set()
    assert (ended(server, first).state, ended(server, later).state, len(second.replies)) == ("done", "done", 2)


def test_a_maintainers_command_goes_first_and_then_repositories_take_turns(github, triage, server):
    run = triage.hold()
    run.start(server, github.opened(github.add_issue(bug(), title="running")))
    last = admitted(server, github.opened(github.add_issue(bug(), title="same repository")))
    admitted(server, github.opened(github.add_issue(bug(), title="other repository", repository="example/other")))
    admitted(server, github.commented(github.add_issue(bug(), title="urgent"), "/repro", author="maintainer"))
    run.released.set()
    ended(server, last)
    assert [report.title for report in triage.reports] == ["running", "urgent", "other repository", "same repository"]


def test_quotas_stop_a_user_and_a_repository_but_leave_maintainers_their_own(github, triage, monkeypatch):
    monkeypatch.setenv("REPROBOT_USER_RUNS_PER_DAY", "1")
    monkeypatch.setenv("REPROBOT_REPOSITORY_RUNS_PER_DAY", "2")
    with server_thread(triage) as server:

        def answer_to(sender):
            issue = github.add_issue(bug(), author=sender)
            complete(server, github.commented(issue, "/repro", author=sender))
            return issue.replies[0].body

        assert "Result of run 1" in answer_to("first")
        assert "one user has a limit" in answer_to("first")
        assert "Result of run 2" in answer_to("second")
        assert "this repository has reached" in answer_to("third")
        unasked = github.add_issue(bug(), author="fourth")
        assert complete(server, github.opened(unasked)).note.startswith("refused")
        assert unasked.comments == []
        assert "Result of run 3" in answer_to("maintainer")
        assert "Result of run 4" in answer_to("maintainer")
        assert "this repository has reached" in answer_to("maintainer")
