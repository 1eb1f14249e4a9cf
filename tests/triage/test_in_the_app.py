"""Follow-ups from a delivery to the comment, in the real sandbox."""

import shutil

import pytest

from tests.fake_github import REPOSITORY
from tests.service.harness import complete, wait_for
from tests.triage.project import BROKEN, BUGGY, REPORT, WORKS


@pytest.mark.slow
def test_the_first_comment_does_not_wait_for_commits_or_reduction(github, project, server):
    project.release("0.50.0", BUGGY)
    fix = project.change("Keep the constant", WORKS)
    project.release("0.51.0")
    issue = github.add_issue(REPORT.format(version="0.50.0"))
    assert complete(server, github.commented(issue, "/repro bisect reduce")).note == "followed up"

    first, reply = (
        call.json["body"] for call in github.calls if call.method == "POST" and call.path.endswith("comments")
    )
    (comment,) = issue.bot_comments
    assert "Fixed" not in first
    assert f"It was fixed with `{fix[:8]}`" in reply
    assert "The smallest repro has 2 lines" in reply
    assert "Fixed in 0.51.0." in comment.body
    assert f"It was fixed with `{fix[:8]}`" in comment.body
    assert "```python\nimport numba\nnumba.fold(3)\n```" in comment.body
    assert "It fails on 0.50.0 and passes on 0.51.0." in comment.body


@pytest.mark.slow
def test_a_pull_request_is_judged_by_the_issues_repro(github, project, server):
    project.release("0.50.0", BUGGY)
    issue, base = github.add_issue(REPORT.format(version="0.50.0")), project.change("Later work")
    for folding, files, verdict in [
        (WORKS, {}, "**Fixed:**"),
        (BUGGY + "# tidied\n", {}, "**Not fixed:**"),
        (BROKEN, {}, "**Fails differently:**"),
        ("import a_new_dependency", {}, "**Inconclusive:**"),
        (BUGGY, {"numba/helper.c": "int x;"}, "changes native code"),
    ]:
        project.git("checkout", "--detach", base)
        pull_request = github.add_pull_request("A change")
        pull_request.commits = base, project.change("Try", folding, **files)
        project.git("update-ref", f"refs/pull/{pull_request.number}/head", "HEAD")
        complete(server, github.commented(pull_request, f"/repro #{issue.number}"))
        (comment,) = pull_request.replies
        assert verdict in comment.body
        assert ("something unrelated" in comment.body) == (folding is BROKEN)
    assert not issue.bot_comments


def test_an_issues_number_needs_a_pull_request_and_such_an_issue(github, server):
    issue, pull_request = github.add_issue("text"), github.add_pull_request("A change")
    complete(server, github.commented(issue, "/repro #1"))
    complete(server, github.commented(pull_request, "/repro #999"))
    assert "only on a pull request" in issue.replies[0].body
    assert "has no issue 999" in pull_request.replies[0].body


@pytest.mark.slow
def test_a_new_release_changes_the_comment_only_with_the_answer(github, project, server, tmp_path):
    def recheck_on(version, folding):
        project.release(version, folding)
        shutil.rmtree(tmp_path / "cache/index")
        name = f"recheck:{REPOSITORY}#{issue.number}:{version}"
        return wait_for(lambda: (job := server.store.get(name)) and job.state == "done" and job.note)

    project.release("0.50.0", BUGGY)
    issue = github.add_issue(REPORT.format(version="0.50.0"))
    complete(server, github.commented(issue, "/repro"))
    (comment,) = issue.bot_comments
    edits = comment.edits
    assert "Still there in 0.50.0" in comment.body

    assert recheck_on("0.51.0", BUGGY) == "rechecked: the answer stands"
    assert comment.edits == edits
    assert recheck_on("0.52.0", WORKS) == "rechecked: the answer has changed"
    assert "Fixed in 0.52.0." in comment.body
    assert issue.state == "open"

    issue.state = "closed"
    assert recheck_on("0.53.0", BUGGY) == "silent: the issue is no longer watched"
    assert comment.edits == edits + 1


@pytest.mark.parametrize(("config", "comments"), [("history: true", [True]), ("history: false", [])])
def test_a_fix_is_worth_a_comment_that_the_cause_was_not(github, project, server, config, comments):
    project.releases(BUGGY, WORKS)
    github.config[REPOSITORY] = config
    issue = github.add_issue(REPORT.format(version="0.50.0"))
    assert complete(server, github.opened(issue)).state == "done"
    assert ["Fixed in 0.51.0." in comment.body for comment in issue.bot_comments] == comments
