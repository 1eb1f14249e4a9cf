"""Reading an issue and keeping one comment on it, by real PyGithub over HTTP."""

import datetime
from concurrent.futures import ThreadPoolExecutor

import pytest

from bot.github import GitHubApp, GitHubError, IssueRef, is_maintainer
from bot.github.conversation import MARKER
from bot.intake import Report
from tests.fake_github import APP_ID, BOT_LOGIN, INSTALLATION, REPOSITORY, new_private_key

REF = IssueRef(installation=INSTALLATION, repository=REPOSITORY, number=1)


@pytest.fixture
def issue(github):
    return github.add_issue("It breaks", title="Crash", date="2025-03-04")


@pytest.fixture
def app(github, issue):
    return GitHubApp(str(APP_ID), github.private_key, github.url + "/")


def publish(app, markdown, ref=REF):
    with app.conversation(ref) as conversation:
        conversation.publish(markdown)


def test_the_report_holds_what_people_wrote(github, app, issue):
    for author in ("reporter", "ci[bot]", BOT_LOGIN, None):
        github.add_comment(issue, f"from {author}", author=author)
    with app.conversation(REF) as conversation:
        assert conversation.read_report() == Report(
            body="It breaks",
            title="Crash",
            comments=("from reporter", "from None"),
            date=datetime.date(2025, 3, 4),
            repository=REPOSITORY,
        )


def test_an_issue_may_have_no_body(app, issue):
    issue.body = None
    with app.conversation(REF) as conversation:
        assert conversation.read_report().body == ""


def test_our_comment_is_found_on_a_later_page_and_edited(github, app, issue):
    for _ in range(205):
        github.add_comment(issue, "+1")
    publish(app, "first")
    publish(app, "second")
    (ours,) = issue.bot_comments
    assert (ours.body, ours.edits) == (f"{MARKER}\n\nsecond", 1)


@pytest.mark.parametrize(
    ("author", "body"),
    [("stranger", MARKER), ("other[bot]", MARKER), (BOT_LOGIN.removesuffix("[bot]"), MARKER), (BOT_LOGIN, "unmarked")],
)
def test_ours_takes_both_marker_and_authorship(github, app, issue, author, body):
    other = github.add_comment(issue, body, author=author)
    publish(app, "findings")
    assert other.body == body
    assert [comment.body for comment in issue.comments[1:]] == [f"{MARKER}\n\nfindings"]


@pytest.mark.parametrize("status", [502, 403, None])
def test_a_post_whose_answer_was_lost_is_not_sent_again(github, app, issue, status):
    github.fail("POST", "/comments", status=status, after_effect=True)
    with pytest.raises(GitHubError):
        publish(app, "findings")
    publish(app, "findings")
    assert len(issue.comments) == github.count("POST", "/comments") == 1


def test_a_reply_is_posted_once_for_its_key_and_leaves_the_summary_alone(app, issue):
    with app.conversation(REF) as conversation:
        url = conversation.publish("new findings")
        for key in ("one", "one", "other"):
            conversation.reply(key, f"about {key}")
    (ours,) = issue.bot_comments
    assert [reply.body.rpartition("\n")[2] for reply in issue.replies] == ["about one", "about other"]
    assert url.endswith(f"#issuecomment-{ours.id}")
    assert ours.body == f"{MARKER}\n\nnew findings"


@pytest.mark.parametrize(
    ("role", "allowed"),
    [
        *((role, True) for role in ("triage", "write", "maintain", "admin", "custom role that writes")),
        *((role, False) for role in ("read", "none", None)),
    ],
)
def test_others_need_the_triage_role(github, app, role, allowed):
    github.roles["someone"] = role
    with app.conversation(REF) as conversation:
        assert is_maintainer("someone", conversation) is allowed


def test_wrong_credentials_post_nothing(github, app, issue):
    with pytest.raises(GitHubError, match="401"):
        publish(GitHubApp(str(APP_ID), new_private_key(), github.url), "wrong key")
    with pytest.raises(GitHubError, match="401"):
        publish(GitHubApp("1", github.private_key, github.url), "wrong App")
    with pytest.raises(GitHubError, match="404"):
        publish(app, "wrong installation", REF.model_copy(update={"installation": 1}))
    assert issue.comments == []


def test_threads_that_write_at_once_make_one_comment(github, app, issue):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: publish(app, f"findings {number}"), range(4)))
    assert len(issue.bot_comments) == github.count("POST", "/comments") == 1


def test_a_post_that_landed_late_is_removed(github, app, issue):
    for _ in range(2):
        github.add_comment(issue, MARKER, author=BOT_LOGIN)
    publish(app, "findings")
    assert [comment.body for comment in issue.comments] == [f"{MARKER}\n\nfindings"]
