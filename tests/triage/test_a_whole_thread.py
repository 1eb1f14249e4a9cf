"""One issue from its report to its fix, in the real sandbox. GitHub notifies of a new comment, and not of an edit."""

import re
import shutil

import pytest
import requests

from tests.fake_github import BOT_LOGIN, REPOSITORY
from tests.service.harness import complete, wait_for
from tests.triage.project import BUGGY, COMPILES, REPORT, WORKS

WHOLE = REPORT.format(version="0.51.0")
LACKING = WHOLE.replace("fold(3)", "fold(size)")
SCRIPT = re.search(r"(?s)```python.*?```", WHOLE)[0]
RENAMED = """\
numba 0.51.0 says `RuntimeError: the folder lost a constant` here:

```python
import numba as nb
nb.fold(70)
```
"""


@pytest.fixture(autouse=True)
def _with_pages(monkeypatch):
    monkeypatch.setenv("REPROBOT_PUBLIC_URL", "https://bot.example")


@pytest.mark.slow
def test_a_whole_thread(github, project, server, tmp_path):
    seen = set()

    def notified(*deliveries):
        """The bot's new comments, anywhere, once the deliveries are dealt with."""
        for delivery in deliveries:
            assert complete(server, delivery).state == "done"
        ours = [one for issue in github.issues.values() for one in issue.comments if one.author == BOT_LOGIN]
        assert not any("@" in re.sub(r"(?s)```.*?```|`.*?`", "", one.body) for one in ours), "someone is pinged"
        new = [one for one in ours if one.id not in seen]
        seen.update(one.id for one in new)
        return new

    def page(comment, label):
        return requests.get(
            server.url + re.search(rf"\[{label}\]\(<https://bot.example(.*?)>", comment.body)[1], timeout=60
        ).text

    project.releases(WORKS + COMPILES, BUGGY)
    issue = github.add_issue(LACKING, title="The folder fails")
    (question,) = notified(github.opened(issue))
    assert "with the definition of `size`?" in question.body
    assert notified(github.commented(issue, "Let me look. It was on Debian 12.1.")) == []
    assert notified(github.commented(issue, f"Me too:\n{SCRIPT}", author="stranger")) == []
    github.comment_deleted(issue.comments[-1])

    (summary,) = notified(github.commented(issue, f"Sorry, here is all of it:\n\n{SCRIPT}"))
    assert "**Reproduced** on numba 0.51.0. Still there in 0.51.0" in summary.body
    assert "It came in 0.51.0" in summary.body
    assert "Earlier scripts" in page(summary, "The full report")

    command = github.commented(issue, "/repro numba==0.50.0")
    (reply,) = notified(command)
    assert (command.send(server.url).status_code, notified()) == (200, [])
    assert issue.comments[-1] is reply
    assert "**Not reproduced** on numba 0.50.0" in reply.body
    assert f"#issuecomment-{summary.id}" in reply.body
    assert "**Reproduced** on numba 0.51.0" in summary.body
    assert "It came in 0.51.0" in summary.body
    assert re.findall(r"(?m)^\| numba (\S+) \|  \| \[(.*?)\]", summary.body) == [
        ("0.51.0", "Reproduced"),
        ("0.50.0", "Not reproduced"),
    ]
    (hint,) = notified(github.commented(issue, "/repro bisec"))
    assert "Did you mean `bisect`?" in hint.body

    duplicate, elsewhere = (
        github.add_issue(RENAMED, title="Lost <b>again</b>"),
        github.add_issue(RENAMED, repository="example/other"),
    )
    new = notified(github.opened(duplicate), github.opened(elsewhere))
    assert f"**Same failure as #{issue.number}**, which is open and not known to be fixed." in new[0].body
    assert not any("Same failure" in one.body for one in elsewhere.comments)
    assert (duplicate.state, duplicate.labels) == ("open", [])
    overview = page(summary, "The overview")
    assert all(said in overview for said in ("Regressions (2)", "The same failure (1)", "Lost &lt;b&gt;again"))
    assert f"#{elsewhere.number}<" not in overview

    pull_request = github.add_pull_request(f"Fixes #{issue.number}", author="contributor")
    pull_request.commits = project.git("rev-parse", "HEAD"), project.change("Try", BUGGY + "# tidied\n")
    assert notified(github.proposed(pull_request)) == []
    assert notified(github.pushed(pull_request, project.change("Keep the constant", WORKS))) == []
    assert [(run.conclusion, run.output["title"]) for run in github.check_runs] == [
        ("neutral", "Not fixed"),
        ("success", "Fixed"),
    ]
    assert github.check_runs[1].commit == pull_request.commits[1]

    project.release("0.52.0")
    shutil.rmtree(tmp_path / "cache/index")
    for number in (issue.number, duplicate.number):
        name = f"recheck:{REPOSITORY}#{number}:0.52.0"
        job = wait_for(lambda name=name: server.store.get(name))
        server.store._run("UPDATE jobs SET due_at = 0 WHERE id = ?", (job.id,))  # rechecks are a minute apart
        wait_for(lambda name=name: server.store.get(name).state == "done")
    assert notified() == []
    assert "Fixed in 0.52.0." in summary.body
    assert "| numba 0.50.0 |" in summary.body
    assert "Fixed but still open (2)" in page(summary, "The overview")
    github.closed(issue).send(server.url)
    assert "Fixed but still open (1)" in page(summary, "The overview")


@pytest.mark.slow
def test_without_leave_for_checks_a_pull_request_gets_one_comment(github, project, server):
    github.without_checks.add(REPOSITORY)
    project.release("0.51.0", BUGGY)
    issue = github.add_issue(WHOLE)
    complete(server, github.opened(issue))
    pull_request = github.add_pull_request(f"Closes #{issue.number}", author="contributor")
    pull_request.commits = project.git("rev-parse", "HEAD"), project.change("Try", BUGGY + "# tidied\n")
    complete(server, github.proposed(pull_request))
    complete(server, github.pushed(pull_request, project.change("Keep the constant", WORKS)))
    (comment,) = pull_request.comments
    assert "**Fixed:**" in comment.body

    github.config[REPOSITORY] = "who_may: maintainers"
    assert complete(server, github.pushed(pull_request, project.change("More"))).note.startswith("ignored")
    assert "names no issue" in complete(server, github.proposed(github.add_pull_request("Fixes #999"))).note


def test_ir_is_shown_in_a_reply(github, project, server):
    project.releases(*(WORKS + COMPILES.replace("made", text) for text in ("old @main", "new @main")))
    issue = github.add_issue(WHOLE)
    for words, said in [
        ("ir", "The generated code, in numba 0.51.0:\n\n```text\nnew @main\n```"),
        ("ir code 0.50.0..0.51.0", "-old @main\n+new @main"),
        ("ir other pass", "`other pass` did not run. These did:\n\n```text\ncode\n```"),
        ("ir 0.50.0..9.0", "no wheel of numba==9.0"),
        ("ir a..b", "is not one range"),
    ]:
        complete(server, github.commented(issue, f"/repro {words}"))
        assert said in issue.replies[-1].body
    assert (len(issue.replies), issue.bot_comments) == (5, [])
