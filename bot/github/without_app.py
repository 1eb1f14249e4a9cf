"""Reads GitHub with no App: as anyone, or with a person's token."""

from collections.abc import Iterator
from contextlib import contextmanager

import requests
from github import Auth, Github, GithubException
from github.Repository import Repository

from bot.intake import Report

from .conversation import report_of


class Unreadable(Exception):
    """The message is one line, and says what to do."""


@contextmanager
def reading(name: str, api_url: str, token: str | None) -> Iterator[Repository]:
    auth = Auth.Token(token) if token else None
    try:
        with Github(base_url=api_url.rstrip("/"), auth=auth, lazy=True, retry=None) as client:
            yield client.get_repo(name)
    except GithubException as error:
        advice = "Check the name, and set GITHUB_TOKEN for a private repository or a higher rate limit."
        raise Unreadable(f"GitHub answered {error.status} for {name}. {advice}") from None
    except requests.RequestException:
        raise Unreadable("GitHub did not answer. Check the network and REPROBOT_GITHUB_API_URL.") from None


def read_issue(name: str, number: int, api_url: str, token: str | None) -> Report:
    with reading(name, api_url, token) as repository:
        return report_of(repository.get_issue(number), name)
