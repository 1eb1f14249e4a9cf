"""What becomes of findings, also when the issue changes under the run."""

import pytest

from repro_runners.model import Findings
from tests.fake_github import REPOSITORY
from tests.service.harness import bug, complete, ended

LABELS = "verdict_labels: {reproduced: confirmed, inconclusive: needs info}"
FATES = ["closed", "locked", "deleted", "transferred", "uninstalled"]


def befall(github, issue, fate):
    return github.uninstalled() if fate == "uninstalled" else getattr(github, fate)(issue)


def test_nothing_new_gets_a_label_and_no_comment_and_the_label_follows_the_verdict(github, triage, server):
    github.config[REPOSITORY] = LABELS
    triage.steps = [Findings(verdict="inconclusive")]
    issue = github.add_issue(bug(), labels=["bug"])
    complete(server, github.opened(issue))
    assert (issue.labels, issue.comments) == (["bug", "needs info"], [])
    complete(server, github.edited(issue, bug(2)))
    assert (issue.labels, len(issue.bot_comments)) == (["bug", "confirmed"], 1)


def test_a_run_on_another_version_sets_no_label(github, server):
    github.config[REPOSITORY] = LABELS
    issue = github.add_issue(bug())
    complete(server, github.commented(issue, "/repro numba==0.61.0"))
    assert (issue.labels, len(issue.bot_comments)) == ([], 1)


def test_a_refused_label_does_not_fail_the_job(github, server):
    github.config[REPOSITORY] = LABELS
    github.fail("POST", "/labels", status=422, times=100)
    assert complete(server, github.opened(github.add_issue(bug()))).note == "posted: reproduced"


@pytest.mark.parametrize("fate", FATES)
def test_the_issues_fate_interrupts_an_unasked_run(github, triage, server, fate):
    issue, run = github.add_issue(bug()), triage.hold()
    delivery = run.start(server, github.opened(issue))
    assert befall(github, issue, fate).send(server.url).status_code == 202
    assert run.over.wait(60)
    assert ended(server, delivery).state == "cancelled"


@pytest.mark.parametrize("fate", FATES)
def test_nothing_is_posted_even_if_that_delivery_is_missed(github, triage, server, fate):
    issue = github.add_issue(bug())
    triage.steps = [lambda _: befall(github, issue, fate) and None]
    assert complete(server, github.opened(issue)).state == "done"
    assert github.count("POST", "/comments$") == 0


def test_closing_spares_a_command(github, triage, server):
    issue, run = github.add_issue(bug()), triage.hold()
    delivery = run.start(server, github.commented(issue, "/repro"))
    github.closed(issue).send(server.url)
    run.released.set()
    assert ended(server, delivery).note == "posted: reproduced"


def test_a_command_that_cannot_be_answered_for_a_lock_is_dropped(github, server):
    issue = github.add_issue(bug())
    github.locked(issue)
    job = complete(server, github.commented(issue, "/repro", author="maintainer"))
    assert (job.note.partition(":")[0], github.count("POST", "/comments$")) == ("dropped", 1)


def test_a_comment_deleted_during_an_unasked_run_stays_deleted(github, triage, server):
    issue = github.add_issue(bug())
    triage.steps = [None, lambda _: github.comment_deleted(issue.bot_comments[0]) and None]
    complete(server, github.opened(issue))
    complete(server, github.edited(issue, bug(2)))
    assert (len(triage.reports), issue.bot_comments) == (2, [])
