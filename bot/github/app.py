"""Authenticates as the GitHub App, and gets its installations' tokens."""

import time
from collections.abc import Callable
from typing import cast

from cryptography.hazmat.primitives.serialization import load_pem_private_key
from github import Auth, GithubIntegration

from .access import GitHubAccess
from .errors import GitHubError

__all__ = ["GitHubApp", "GitHubError"]

_TOKEN_MARGIN_SECONDS = 300


class GitHubApp(GitHubAccess):
    def __init__(
        self, app_id: str, private_key: str, api_url: str, on_error: Callable[[str], None] = lambda _: None
    ) -> None:
        super().__init__(api_url, on_error)
        # Given the text, PyGithub would parse and check the key again for every JWT.
        key = load_pem_private_key(private_key.encode(), password=None)
        self._auth = Auth.AppAuth(app_id, lambda: cast(str, key))
        self._login: str | None = None

    def _token(self, installation: int) -> str:
        token, expires_at = self._tokens.get(installation, ("", 0.0))
        if expires_at < time.time() + _TOKEN_MARGIN_SECONDS:
            with GithubIntegration(auth=self._auth, **self._options) as app:
                granted = app.get_access_token(installation)
            token = granted.token
            self._tokens[installation] = token, granted.expires_at.timestamp()
        return token

    def _is_own_login(self, login: str) -> bool:
        if login != self._login:  # Ask again before denying it: the login changes when the App is renamed.
            with GithubIntegration(auth=self._auth, **self._options) as app:
                self._login = f"{app.get_app().slug}[bot]"
        return login == self._login
