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
