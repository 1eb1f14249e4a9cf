"""Authenticates as the GitHub App and opens conversations with its installations."""

from collections.abc import Iterator
from contextlib import contextmanager

import requests
from github import Auth, Github, GithubException, GithubIntegration

from .conversation import Conversation
from .events import IssueRef

_TIMEOUT_SECONDS = 20


class GitHubError(Exception):
    """GitHub refused a call or did not answer it. A write may have taken effect all the same."""


class GitHubApp:
    """Holds no connection, so threads may share it."""

    def __init__(self, app_id: str, private_key: str, api_url: str) -> None:
        self._auth = Auth.AppAuth(app_id, private_key)
        self._api_url = api_url.rstrip("/")

    @contextmanager
    def conversation(self, issue: IssueRef) -> Iterator[Conversation]:
        """A client of the calling thread's own: PyGithub mixes up the answers of threads that share one."""
        try:
            own_login = self._login()
            with Github(
                auth=self._auth.get_installation_auth(issue.installation),
                base_url=self._api_url,
                timeout=_TIMEOUT_SECONDS,
                per_page=100,
                lazy=True,
                retry=None,  # The default repeats a POST, and so a comment. The whole job is retried instead.
                seconds_between_requests=None,
                seconds_between_writes=None,
            ) as client:
                yield Conversation(client.get_repo(issue.repository), issue, own_login)
        except GithubException as error:
            message = error.data.get("message", "") if isinstance(error.data, dict) else ""
            raise GitHubError(f"GitHub answered {error.status}: {str(message)[:200]}") from error
        except requests.RequestException as error:
            raise GitHubError(f"GitHub did not answer: {error}") from error

    def _login(self) -> str:
        """The author of our comments. Not cached, as it changes when the App is renamed."""
        with GithubIntegration(auth=self._auth, base_url=self._api_url, timeout=_TIMEOUT_SECONDS, retry=None) as app:
            return f"{app.get_app().slug}[bot]"
