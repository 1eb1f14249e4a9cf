"""The fake GitHub's replies and deliveries match GitHub's published schemas, so that tests meet real shapes."""

import re
import time

import jwt
import requests
from pydantic import TypeAdapter

from tests.fake_github import APP_ID, BOT_LOGIN, INSTALLATION, MANIFEST_CODE, REPOSITORY
from tests.fake_github.api import ROUTES
from tests.fake_github.users import Events

REPO = f"/repos/{REPOSITORY}"


def test_every_reply_and_delivery_matches_its_schema(github):
    # The models take seconds to import, which no other test should pay.
    from githubkit.webhooks import parse
    from githubkit_schemas.latest import models

    def check(method, path, status, schema, sent=None):
        headers = {"Authorization": f"Bearer {token(github, path)}"}
        reply = requests.request(
            method, github.url + path, json=sent, headers=headers, allow_redirects=False, timeout=60
        )
        assert reply.status_code == status, (method, path)
        if schema is None:
            assert not reply.content
        else:
            assert reply.json() != [], "an empty list would match any schema"
            TypeAdapter(schema).validate_json(reply.content, strict=True)
        return method, path

    answered = [check(*call) for call in successful_calls(github, models)]
    for method, pattern, *_ in ROUTES:
        assert any(method == used and re.fullmatch(pattern, path.partition("?")[0]) for used, path in answered), (
            f"{pattern} is left out"
        )
    for call in refused_calls(github, models):
        check(*call)

    deliveries = deliveries_by_kind(github)
    assert deliveries.keys() == {name for name in vars(Events) if not name.startswith("_")}
    for kind, examples in deliveries.items():
        for delivery in examples:
            assert parse(delivery.event, delivery.body).action == delivery.payload["action"], kind


def token(github, path):
    now = int(time.time())
    as_app = jwt.encode({"iss": str(APP_ID), "iat": now - 60, "exp": now + 60}, github.private_key, "RS256")
    if path.startswith("/app-manifests/"):
        return ""
    if path.startswith("/app"):
        return as_app
    url = f"{github.url}/app/installations/{INSTALLATION}/access_tokens"
    return requests.post(url, headers={"Authorization": f"Bearer {as_app}"}, timeout=60).json()["token"]


def successful_calls(github, models):
    issue = github.add_issue("text", labels=["bug"])
    comment = github.add_comment(issue, "more")
    github.add_comment(issue, "by a deleted account", author=None)
    github.closed(github.add_issue(None, author=None))
    github.review_commented(pull_request := github.add_pull_request("a change"), "why?")
    github.miss(github.opened(issue))
    github.config[REPOSITORY] = "# empty\n"
    on_issue = f"{REPO}/issues/{issue.number}"
    on_comment = f"{REPO}/issues/comments/{comment.id}"
    on_review = f"{REPO}/pulls/comments/{pull_request.review_comments[0].id}"
    concluded = {"conclusion": "neutral", "output": {"title": "Not fixed", "summary": "text"}}
    return [
        ("GET", "/app", 200, models.Integration),
        ("POST", f"/app-manifests/{MANIFEST_CODE}/conversions", 201, models.AppManifestsCodeConversionsPostResponse201),
        ("POST", f"/app/installations/{INSTALLATION}/access_tokens", 201, models.InstallationToken),
        ("GET", "/app/hook/deliveries", 200, list[models.HookDeliveryItem]),
        ("POST", "/app/hook/deliveries/1/attempts", 202, models.AppHookDeliveriesDeliveryIdAttemptsPostResponse202),
        ("GET", REPO, 200, models.FullRepository),
        ("GET", f"{REPO}/contents/.github/reprobot.yml", 200, models.ContentFile),
        ("GET", f"{REPO}/collaborators/someone/permission", 200, models.RepositoryCollaboratorPermission),
        ("GET", f"{REPO}/issues?state=all", 200, list[models.Issue]),
        ("GET", f"{REPO}/issues", 200, list[models.Issue]),
        ("GET", on_issue, 200, models.Issue),
        ("GET", f"{on_issue}/labels", 200, list[models.Label]),
        ("POST", f"{on_issue}/labels", 200, list[models.Label], {"labels": ["reproduced"]}),
        ("DELETE", f"{on_issue}/labels/bug", 200, list[models.Label]),
        ("POST", f"{on_issue}/comments", 201, models.IssueComment, {"body": "ours"}),
        ("GET", f"{on_issue}/comments", 200, list[models.IssueComment]),
        ("POST", f"{on_comment}/reactions", 201, models.Reaction, {"content": "eyes"}),
        ("GET", on_comment, 200, models.IssueComment),
        ("PATCH", on_comment, 200, models.IssueComment, {"body": "edited"}),
        ("DELETE", on_comment, 204, None),
        ("POST", f"{on_review}/reactions", 201, models.Reaction, {"content": "eyes"}),
        ("GET", f"{REPO}/pulls/{pull_request.number}", 200, models.PullRequest),
        ("POST", f"{REPO}/check-runs", 201, models.CheckRun, {"name": "a", "head_sha": "c1", **concluded}),
        ("PATCH", f"{REPO}/check-runs/1", 200, models.CheckRun, concluded),
        (
            "GET",
            f"{REPO}/commits/c1/check-runs?check_name=a",
            200,
            models.ReposOwnerRepoCommitsRefCheckRunsGetResponse200,
        ),
        ("GET", on_review, 200, models.PullRequestReviewComment),
    ]


def refused_calls(github, models):
    locked, moved, deleted, plain = (github.add_issue("text") for _ in range(4))
    github.locked(locked)
    github.transferred(moved)
    github.deleted(deleted)
    github.fail("GET", "/app$")
    github.rate_limit("GET", "/app$")
    github.rate_limit("GET", "/app$", secondary=True, status=429)
    return [
        ("POST", f"{REPO}/issues/{locked.number}/comments", 403, models.BasicError, {"body": "ours"}),
        ("GET", f"{REPO}/issues/{moved.number}", 301, models.BasicError),
        ("GET", f"{REPO}/issues/{deleted.number}", 410, models.BasicError),
        ("GET", f"{REPO}/issues/999", 404, models.BasicError),
        ("POST", f"{REPO}/issues/{plain.number}/comments", 422, models.ValidationError, {"body": ""}),
        *[("GET", "/app", status, models.BasicError) for status in (502, 403, 429)],
    ]


def deliveries_by_kind(github):
    issue = github.add_issue("text", labels=["bug"])
    pull_request = github.add_pull_request("a change", labels=["bug"])
    return {
        "opened": [github.opened(issue), github.opened(github.add_issue(None, author=None))],
        "edited": [github.edited(issue, "new text"), github.edited(issue, title="A new title")],
        "labeled": [github.labeled(issue, "needs repro")],
        "commented": [github.commented(issue, "/repro"), github.commented(pull_request, "ours", author=BOT_LOGIN)],
        "comment_edited": [github.comment_edited(issue.comments[0], "/repro help")],
        "comment_deleted": [github.comment_deleted(pull_request.comments[0])],
        "review_commented": [github.review_commented(pull_request, "/repro")],
        "proposed": [github.proposed(pull_request)],
        "pushed": [github.pushed(pull_request, "c2" * 20)],
        "closed": [github.closed(issue)],
        "reopened": [github.reopened(issue)],
        "locked": [github.locked(issue)],
        "transferred": [github.transferred(issue)],
        "deleted": [github.deleted(issue.moved_to)],
        "uninstalled": [github.uninstalled()],
        "installed": [github.installed("example/new")],
    }
