"""What github.com does that is easy to forget: empty repositories, renames, reinstalls and busy file hosts."""

import threading

import pytest

from bot.github import GitHubApp, IssueRef, RateLimited, read_delivery
from bot.service import maintenance
from bot.service.store.database import open_database
from bot.service.store.jobs import Store
from bot.service.store.watchlist import Watchlist
from bot.triage.linked_files import read_with_links
from repro_runners.model import Environment, Findings, History, Mark, Reading
from tests.fake_github import APP_ID, REPOSITORY
from tests.service.harness import bug, complete, server_thread

NEW_NAME = "example/renamed"
WATCHED = Findings(
    verdict="reproduced",
    environment=Environment(toolchain="numba", version="0.1", python="3.11", packages={}, device="cpu"),
    history=History(releases=(Mark(version="0.1", reading=Reading.SHOWN),)),
)


def content_of(delivery):
    return delivery.id, read_delivery(delivery.event, delivery.body)


def test_a_repository_with_no_commits_is_answered(github, server):
    github.empty.add(REPOSITORY)
    issue = github.add_issue(bug())
    assert complete(server, github.commented(issue, "/repro help")).note == "answered: help"


def test_a_label_that_someone_has_just_removed_is_no_error(github):
    issue = github.add_issue(bug(), labels=["old"])
    ref = content_of(github.opened(issue))[1].issue
    with GitHubApp(str(APP_ID), github.private_key, github.url).conversation(ref) as conversation:
        assert conversation.labels == {"old"}
        issue.labels.clear()
        conversation.set_label("new", instead_of=["old"])
    assert issue.labels == ["new"]


def test_writes_follow_a_rename(github):
    issue = github.add_issue(bug())
    _, request = content_of(github.commented(issue, "/repro"))
    github.rename(REPOSITORY, NEW_NAME)
    app = GitHubApp(str(APP_ID), github.private_key, github.url)
    with app.conversation(request.issue) as conversation:
        conversation.acknowledge(request.comment)
    with app.conversation(request.issue) as conversation:
        conversation.reply("key", "Gave up.")
    assert issue.comments[0].reactions == ["eyes"]
    assert "Gave up." in issue.replies[0].body


def test_a_deleted_comment_stays_deleted_after_a_rename(github, server):
    issue = github.add_issue(bug())
    complete(server, github.opened(issue))
    github.comment_deleted(issue.bot_comments[0])
    github.rename(REPOSITORY, NEW_NAME)
    assert complete(server, github.edited(issue, bug(2))).note == "silent: our comment was deleted"


@pytest.mark.parametrize("change", ["rename", "reinstall"])
def test_a_watched_issue_is_rechecked_where_it_is_now(github, tmp_path, change):
    issue, neighbour = github.add_issue(bug()), github.add_issue(bug(), repository=f"{REPOSITORY}-two")
    with open_database(tmp_path, as_server=True) as database:
        store = Store(database)
        watchlist = Watchlist(database, store)
        for delivery, request in (content_of(github.opened(one)) for one in (issue, neighbour)):
            store.add([(delivery, request)])
            watchlist.watch(request.issue, WATCHED)
        store.prune(keep_days=1)
        if change == "rename":
            github.rename(REPOSITORY, NEW_NAME)
        store.add(
            [content_of(github.commented(issue, "/repro") if change == "rename" else github.installed(REPOSITORY))]
        )
        assert watchlist.queue_rechecks(lambda _: "0.2") == 2
        for one in (issue, neighbour):
            ref = IssueRef(
                installation=github.installation_of(one.repository), repository=one.repository, number=one.number
            )
            assert store.get(f"recheck:{ref}:0.2").request.issue == ref
            assert watchlist.findings(ref) == WATCHED


def test_a_busy_file_host_postpones_the_job_and_is_no_verdict(github, triage, settings):
    link = "https://github.com/user-attachments/files/1/bug.py"
    github.files, github.busy = {link: b"import numba\nprint(numba.njit(lambda: 1)())"}, {link: [503] * 3}
    read = []

    def investigate(report, progress):
        read.append(read_with_links(report, settings, github.downloader(may_postpone=True)))
        return triage(report, progress)

    with server_thread(investigate) as server:
        job = complete(server, github.opened(github.add_issue(f"It crashes: {link}")))
    assert (job.state, [repro.toolchain for repro in read]) == ("done", ["numba"])


def test_a_chore_waits_as_long_as_a_rate_limit_says():
    class Waits(threading.Event):
        def wait(self, seconds):
            self.seconds = seconds
            self.set()

    def limited():
        raise RateLimited("slow down", 403, 60)

    maintenance._repeat(limited, [5], stopping := Waits())
    assert stopping.seconds == 60
