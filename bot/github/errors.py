"""Sorts GitHub's refusals by what to do about them: try again, wait as told, or let go."""

import time
from collections.abc import Mapping

from github import GithubException

_UNSTATED_WAIT_SECONDS = 60.0  # What GitHub asks for when a rate limit names no time.
_LONGEST_WAIT_SECONDS = 3700.0


class GitHubError(Exception):
    """GitHub refused a call or did not answer it. A write may have taken effect all the same."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class RateLimited(GitHubError):
    def __init__(self, message: str, status: int | None, seconds: float) -> None:
        super().__init__(message, status)
        self.seconds = seconds


class Gone(GitHubError):
    """The issue was deleted, moved or locked, or the App may no longer see it."""


def classify(error: GithubException) -> GitHubError:
    said = str(error.data.get("message", "") if isinstance(error.data, dict) else "")[:200]
    message, status = f"GitHub answered {error.status}: {said}", error.status
    if status in (403, 429):
        seconds = _stated_wait(error.headers or {})
        if seconds is None and (status == 429 or "rate limit" in said.lower()):
            seconds = _UNSTATED_WAIT_SECONDS
        if seconds is not None:
            return RateLimited(message, status, min(max(seconds, 1.0), _LONGEST_WAIT_SECONDS))
    closed_to_us = status == 403 and any(word in said.lower() for word in ("locked", "suspended", "archived"))
    return Gone(message, status) if closed_to_us or status in (404, 410, 451) else GitHubError(message, status)


def _stated_wait(headers: Mapping[str, str]) -> float | None:
    if (retry_after := headers.get("retry-after", "")).isdecimal():
        return float(retry_after)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return float(reset) - time.time()
    return None
