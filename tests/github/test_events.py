"""Which deliveries ask for work, and what is wrong with those that cannot be read."""

import pytest

from bot.github import IssueRef, MalformedPayload, read_delivery
from tests.fake_github import INSTALLATION, REPOSITORY


def read(delivery):
    return read_delivery(delivery.event, delivery.body)


def test_a_new_issue_is_a_request_that_nobody_asked_for(github):
    request = read(github.opened(github.add_issue("text")))
    assert request.issue == IssueRef(installation=INSTALLATION, repository=REPOSITORY, number=1)
    assert request.sender_is_author
    assert not request.asked


@pytest.mark.parametrize(("author", "is_author"), [("reporter", True), ("passer-by", False)])
def test_a_command_names_who_asked(github, author, is_author):
    request = read(github.commented(github.add_issue("text"), "/repro", author=author))
    assert (request.asked, request.sender, request.sender_is_author) == (True, author, is_author)


def test_bots_are_ignored(github):
    assert read(github.opened(github.add_issue("text", author="ci[bot]"))) is None
    assert read(github.commented(github.add_issue("text"), "/repro", author="ci[bot]")) is None


def test_a_person_may_ask_about_a_bots_issue(github):
    assert read(github.commented(github.add_issue("text", author="ci[bot]"), "/repro")).asked


def test_talk_is_ignored(github):
    assert read(github.commented(github.add_issue("text"), "Me too")) is None


def test_other_actions_are_ignored(github):
    issue = github.add_issue("text")
    assert read(github.comment_deleted(github.add_comment(issue, "/repro"))) is None


def test_an_edit_carries_what_it_replaced(github):
    edit = read(github.edited(github.add_issue(None), "text")).edit
    assert (edit.title, edit.body) == (None, "")


def test_a_bots_edits_and_labels_are_ignored(github):
    issue = github.add_issue("text")
    assert read(github.edited(issue, "other", sender="ci[bot]")) is None
    assert read(github.labeled(issue, "bug", sender="ci[bot]")) is None


@pytest.mark.parametrize(
    ("before", "after", "editor", "runs"),
    [
        ("Me too", "/repro", "reporter", True),
        ("/repro", "/repro numba==0.61.0", "reporter", True),
        ("/repro", "/repro\n\nThanks!", "reporter", False),
        ("/repro", "Never mind", "reporter", False),
        ("Me too", "/repro", "maintainer", False),
    ],
)
def test_an_edited_comment_counts_only_for_its_authors_new_command(github, before, after, editor, runs):
    comment = github.add_comment(github.add_issue("text"), before)
    assert (read(github.comment_edited(comment, after, sender=editor)) is not None) is runs


def test_a_removal_of_repositories_names_them(github):
    delivery = github.uninstalled()
    delivery.event = "installation_repositories"
    delivery.payload |= {"action": "removed", "repositories_removed": delivery.payload["repositories"]}
    assert read(delivery).repositories == (REPOSITORY,)


@pytest.mark.parametrize(
    ("part", "name", "value"),
    [
        ("issue", "number", "1"),
        ("issue", "number", 2**70),
        ("installation", "id", None),
        ("repository", "full_name", "../../app"),
        ("repository", "full_name", "a/b\n"),
        ("comment", "body", 7),
    ],
)
def test_a_bad_field_is_named(github, part, name, value):
    delivery = github.commented(github.add_issue("text"), "/repro")
    delivery.payload[part][name] = value
    with pytest.raises(MalformedPayload, match=rf"^{part}\.{name}: "):
        read(delivery)


@pytest.mark.parametrize("payload", [b"", b"{", b"[]", b"null", b"\xff", pytest.param(b"[" * 100_000, id="deep")])
def test_what_is_no_json_object_is_malformed(payload):
    with pytest.raises(MalformedPayload, match=r"^payload: "):
        read_delivery("issues", payload)
