"""The fake refuses what GitHub would, or the tests that rest on it would prove little."""

import time

import jwt
import pytest
import requests

from tests.fake_github import APP_ID, INSTALLATION, REPOSITORY


def app_token(github, lifetime=60):
    now = int(time.time())
    return jwt.encode({"iss": str(APP_ID), "iat": now - 120, "exp": now + lifetime}, github.private_key, "RS256")


def call(github, method, path, token):
    return requests.request(method, github.url + path, headers={"Authorization": f"Bearer {token}"}, timeout=60)


@pytest.mark.parametrize(("lifetime", "status"), [(540, 200), (-60, 401), (3600, 401)])
def test_a_jwt_lasts_at_most_ten_minutes(github, lifetime, status):
    assert call(github, "GET", "/app", app_token(github, lifetime)).status_code == status


def test_an_issue_takes_a_live_installation_token(github):
    path = f"/repos/{REPOSITORY}/issues/{github.add_issue('text').number}"
    token = call(github, "POST", f"/app/installations/{INSTALLATION}/access_tokens", app_token(github)).json()["token"]
    assert call(github, "GET", path, token).status_code == 200
    assert call(github, "GET", path, app_token(github)).status_code == 401
    assert call(github, "GET", "/app", token).status_code == 401
    github.tokens[token] = time.time() - 1
    assert call(github, "GET", path, token).status_code == 401


def installation_token(github, installation=INSTALLATION):
    return call(github, "POST", f"/app/installations/{installation}/access_tokens", app_token(github)).json()["token"]


def comment_on(github, issue, token):
    url = f"{github.url}/repos/{issue.repository}/issues/{issue.number}/comments"
    headers = {"Authorization": f"token {token}"}
    return requests.post(url, json={"body": "text"}, headers=headers, allow_redirects=False, timeout=60)


@pytest.mark.parametrize(
    ("event", "status"), [("closed", 201), ("locked", 403), ("transferred", 301), ("deleted", 410)]
)
def test_what_became_of_an_issue_decides_whether_it_takes_a_comment(github, event, status):
    issue = github.add_issue("text")
    getattr(github, event)(issue)
    assert comment_on(github, issue, installation_token(github)).status_code == status
    assert len(issue.comments) == (status == 201)


def test_a_token_is_good_for_its_own_installation_while_that_lasts(github):
    other = github.add_installation("other/compiler")
    issue, token = github.add_issue("text", repository="other/compiler"), installation_token(github, other)
    assert github.opened(issue).payload["installation"]["id"] == other
    assert comment_on(github, issue, installation_token(github)).status_code == 404
    assert comment_on(github, issue, token).status_code == 201
    github.uninstalled(other)
    assert comment_on(github, issue, token).status_code == 401
    assert call(github, "POST", f"/app/installations/{other}/access_tokens", app_token(github)).status_code == 404


def test_anyone_may_page_through_issues_but_not_write(github):
    issues = [github.add_issue("text") for _ in range(4)]
    github.closed(issues[2])
    first = requests.get(f"{github.enterprise_url}/repos/{REPOSITORY}/issues?per_page=2", timeout=60)
    assert first.links["next"]["url"].startswith(github.enterprise_url)
    second = requests.get(first.links["next"]["url"], headers={"Authorization": "token personal"}, timeout=60)
    assert [issue["number"] for issue in first.json() + second.json()] == [4, 2, 1]
    assert comment_on(github, issues[0], "personal").status_code == 401


def test_rate_limits_say_how_long_to_wait(github):
    github.rate_limit()
    github.rate_limit(secondary=True, seconds=7, status=429)
    primary, secondary, lifted = (call(github, "GET", "/app", app_token(github)) for _ in range(3))
    assert (primary.status_code, primary.headers["X-RateLimit-Remaining"]) == (403, "0")
    assert (secondary.status_code, secondary.headers["Retry-After"]) == (429, "7")
    assert lifted.status_code == 200


def test_a_manifest_code_works_once(github):
    urls = [f"{github.url}/app-manifests/{code}/conversions" for code in ("wrong", "granted", "granted")]
    assert [requests.post(url, timeout=60).status_code for url in urls] == [404, 201, 404]


def test_random_faults_follow_their_seed_and_some_take_effect(github):
    token = installation_token(github)

    def statuses(issue):
        github.fail_at_random(0.5, seed=1)
        for _ in range(30):
            try:
                yield comment_on(github, issue, token).status_code
            except requests.ConnectionError:
                yield None

    issue = github.add_issue("text")
    seen = list(statuses(issue))
    assert seen == list(statuses(github.add_issue("text")))
    assert seen.count(201) < len(issue.comments) < len(seen)
