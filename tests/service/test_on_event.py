"""When an issue gets a run that nobody asked for."""

import pytest

from repro_runners.model import Findings
from tests.fake_github import REPOSITORY
from tests.service.harness import bug, complete, ended


@pytest.mark.parametrize(
    ("title", "body", "config"),
    [
        ("[FEA] Bigger arrays", bug(), ""),
        ("It crashes", "I have no code.", ""),
        ("It crashes", bug(), "automatic: false"),
        ("It crashes", bug(), "only_labels: [bug]"),
        ("It crashes", bug(), "automatic: ["),
    ],
)
def test_silence(github, triage, server, title, body, config):
    github.config[REPOSITORY] = config
    issue = github.add_issue(body, title=title)
    assert complete(server, github.opened(issue)).note.startswith("silent")
    assert triage.reports == issue.comments == []


def test_the_label_that_the_filter_wants_starts_one_run(github, triage, server):
    github.config[REPOSITORY] = "only_labels: [bug, crash]"
    issue = github.add_issue(bug())
    for label, runs in [("question", 0), ("bug", 1), ("crash", 1)]:
        complete(server, github.labeled(issue, label))
        assert len(triage.reports) == runs


def test_without_a_filter_a_label_starts_nothing(github, triage, server):
    complete(server, github.labeled(github.add_issue(bug()), "bug"))
    assert triage.reports == []


def test_only_an_edit_of_the_repro_reruns_it(github, triage, server):
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    complete(server, github.edited(issue, bug(prose="It crashes, sadly."), title="A better title"))
    assert len(triage.reports) == 1
    complete(server, github.edited(issue, bug(2)))
    (comment,) = issue.bot_comments
    assert "Result of run 2" in comment.body


def test_rewording_an_issue_that_never_had_a_run_does_nothing(github, triage, server):
    complete(server, github.edited(github.add_issue(bug()), bug(prose="It crashes, sadly.")))
    assert triage.reports == []


@pytest.mark.parametrize("calls_progress", [True, False])
def test_an_edit_supersedes_the_run_in_flight(github, triage, server, calls_progress):
    issue, run = github.add_issue(bug()), triage.hold(calls_progress=calls_progress)
    first = run.start(server, github.opened(issue))
    edit = github.edited(issue, bug(2))
    edit.send(server.url)
    assert ended(server, first).state == "cancelled"
    run.released.set()
    ended(server, edit)
    (comment,) = issue.bot_comments
    assert ("Result of run 2" in comment.body, comment.edits) == (True, 0)


def test_rewording_leaves_the_run_in_flight_alone(github, triage, server):
    issue, run = github.add_issue(bug()), triage.hold()
    first = run.start(server, github.opened(issue))
    complete(server, github.edited(issue, bug(prose="It crashes, sadly.")))
    run.released.set()
    assert ended(server, first).note == "posted: reproduced"


def test_a_superseded_command_is_still_answered_but_loses_its_gpu(github, triage, server):
    github.config[REPOSITORY] = "automatic: false"
    issue, run = github.add_issue(bug()), triage.hold()
    triage.steps.append(Findings(verdict="inconclusive"))
    run.start(server, github.commented(issue, "/repro gpu numba==0.61.0", author="maintainer"))
    assert complete(server, github.edited(issue, bug(2))).note == "posted: inconclusive"
    rerun = triage.reports[1]
    assert (rerun.overrides.versions, rerun.overrides.gpu, rerun.may_use_gpu) == ({"numba": "0.61.0"}, False, False)


def test_removing_the_code_stops_the_run(github, triage, server):
    issue = github.add_issue(bug())
    first = triage.hold().start(server, github.opened(issue))
    complete(server, github.edited(issue, "Never mind."))
    assert (ended(server, first).state, issue.comments) == ("cancelled", [])


def test_findings_about_removed_code_do_not_stay_up(github, triage, server):
    triage.steps = [None, Findings(verdict="no-repro")]
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    assert "Result of run 1" in issue.bot_comments[0].body
    complete(server, github.edited(issue, "Never mind."))
    (comment,) = issue.bot_comments
    assert "Result of run 1" not in comment.body
    assert "Nothing to run" in comment.body


def test_only_a_command_brings_back_a_deleted_comment(github, server):
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    github.comment_deleted(issue.bot_comments[0])
    complete(server, github.edited(issue, bug(2)))
    assert issue.bot_comments == []
    complete(server, github.commented(issue, "/repro"))
    assert len(issue.bot_comments) == 1


LACKS_A_FILE = "numba crashes when I run this:\n\n```console\n$ python kernel.py\n```"
UNRUNNABLE = Findings(verdict="no-repro", question="Could you paste `kernel.py`?")


def test_the_reporter_is_asked_once_and_a_maintainers_script_is_run(github, triage, server):
    triage.steps = [UNRUNNABLE, Findings(verdict="inconclusive", question="And `n`?")]
    issue = github.add_issue(LACKS_A_FILE)
    assert complete(server, github.opened(issue)).note == "asked: no-repro"
    assert complete(server, github.commented(issue, bug(), author="maintainer")).note == "posted: inconclusive"
    (question,) = issue.replies
    assert ("Could you paste `kernel.py`?" in question.body, question.edits) == (True, 0)


@pytest.mark.parametrize(("title", "config"), [("A crash", "ask: false"), ("Is this a crash?", "")])
def test_nobody_is_asked_on_a_question_or_where_asking_is_off(github, triage, server, title, config):
    github.config[REPOSITORY], triage.steps = config, [UNRUNNABLE]
    issue = github.add_issue(LACKS_A_FILE, title=title)
    complete(server, github.opened(issue))
    assert (len(triage.reports), issue.comments) == (1, [])


def test_code_in_a_comment_on_a_reproduced_issue_starts_nothing(github, triage, server):
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    complete(server, github.commented(issue, bug(2, prose="As a workaround:"), author="maintainer"))
    assert len(triage.reports) == 1
