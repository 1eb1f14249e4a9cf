"""Opens conversations, whoever's token they use, and backs off when GitHub says so."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import requests
from github import Auth, Github, GithubException

from bot.fetch.mirrors import Remote

from .conversation import Conversation
from .errors import GitHubError, RateLimited, classify
from .request import IssueRef

_TIMEOUT_SECONDS = 20
_COMMENT_LOCKS = 64


class GitHubAccess(ABC):
    """Holds no connection, so threads may share it. `on_error` hears the status of each failed call."""

    def __init__(self, api_url: str, on_error: Callable[[str], None] = lambda _: None) -> None:
        self._options: dict[str, Any] = {
            "base_url": api_url.rstrip("/"),
            "timeout": _TIMEOUT_SECONDS,
            "per_page": 100,
            "retry": None,  # The default repeats a POST, and so a comment. The whole job is retried instead.
            "seconds_between_requests": None,
            "seconds_between_writes": None,
        }
        self._on_error = on_error
        self._tokens: dict[int, tuple[str, float]] = {}
        self._limited_until: dict[int, float] = {}
        self._comment_locks = [threading.Lock() for _ in range(_COMMENT_LOCKS)]

    @contextmanager
    def conversation(self, issue: IssueRef) -> Iterator[Conversation]:
        """A client of the calling thread's own: PyGithub mixes up the answers of threads that share one."""
        # GitHub may ban an App that keeps calling while it is limited.
        if (seconds := self._limited_until.get(issue.installation, 0) - time.time()) > 0:
            raise RateLimited("GitHub's rate limit has not lifted yet", None, seconds)
        comment_lock = self._comment_locks[hash(str(issue)) % _COMMENT_LOCKS]
        try:
            with Github(auth=Auth.Token(self._token(issue.installation)), lazy=True, **self._options) as client:
                yield Conversation(client.get_repo(issue.repository), issue, self._is_own_login, comment_lock)
        except GithubException as error:
            raise self._refused(issue.installation, classify(error)) from error
        except requests.RequestException as error:
            self._on_error("no answer")
            raise GitHubError(f"GitHub did not answer: {error}") from error

    def remote(self, issue: IssueRef) -> Remote:
        """Where git can fetch the issue's repository."""
        with self.conversation(issue) as conversation:
            repository = conversation.read_repository()
            return Remote(repository["clone_url"], repository["size"], self._token(issue.installation))

    def _refused(self, installation: int, error: GitHubError) -> GitHubError:
        self._on_error(str(error.status))
        if isinstance(error, RateLimited):
            self._limited_until[installation] = time.time() + error.seconds
        elif error.status in (401, 403, 404):
            # The token was revoked, or is older than a change to what the installation may do.
            self._tokens.pop(installation, None)
        return error

    @abstractmethod
    def _token(self, installation: int) -> str: ...

    @abstractmethod
    def _is_own_login(self, login: str) -> bool: ...


class WorkflowAccess(GitHubAccess):
    """With the token of a GitHub Actions job."""

    def __init__(self, token: str, api_url: str) -> None:
        super().__init__(api_url)
        self._workflow_token = token

    def _token(self, installation: int) -> str:
        return self._workflow_token

    def _is_own_login(self, login: str) -> bool:
        return login == "github-actions[bot]"
