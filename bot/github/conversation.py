"""Reads one issue and keeps our summary and our replies on it; every method blocks."""

import base64
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from github import GithubException
from github.Issue import Issue
from github.IssueComment import IssueComment
from github.Repository import Repository

from bot.intake import Report

from .errors import GitHubError, Gone, classify
from .repo_config import CONFIG_PATH, InvalidConfig, RepoConfig, parse_config
from .request import CommentRef, IssueRef

MARKER = "<!-- reprobot -->"
_BUILT_IN_ROLES = ("none", "read", "triage", "write", "maintain", "admin")


class Conversation:
    """The issue is fetched once, when it is first needed; its comments are listed afresh each time."""

    def __init__(
        self, repository: Repository, ref: IssueRef, is_own_login: Callable[[str], bool], comment_lock: threading.Lock
    ) -> None:
        self._repository = repository
        self._ref = ref
        self._issue = repository.get_issue(ref.number)
        self._is_own_login = is_own_login
        self._comment_lock = comment_lock

    @property
    def is_open(self) -> bool:
        """Neither closed nor locked."""
        return self._issue.state == "open" and not self._issue.locked

    @property
    def is_pull_request(self) -> bool:
        return self._issue.pull_request is not None

    @property
    def title(self) -> str:
        return self._issue.title

    @property
    def url(self) -> str:
        return self._issue.html_url

    @property
    def is_closed(self) -> bool:
        return self._issue.state != "open"

    @property
    def labels(self) -> set[str]:
        return {label.name for label in self._issue.labels or ()}

    def check_not_moved(self) -> None:
        """GitHub redirects calls about a moved issue to its new repository, where the sender may have no say.

        Every write comes after this, which also brings the issue's address up to date: GitHub answers a write to a
        repository's old name with 307, and PyGithub takes that for success.
        """
        home = "/".join((self._issue.repository_url or self._ref.repository).split("/")[-2:]).lower()
        # A renamed repository redirects too, but then its own name has changed to match.
        if home != self._ref.repository.lower() and home != self.read_repository()["full_name"].lower():
            raise Gone("the issue was moved")

    def read_report(self) -> Report:
        self.check_not_moved()
        return report_of(self._issue, self._ref.repository)

    def read_config(self) -> RepoConfig:
        """From the default branch, so that no pull request can change its own rules. Raises InvalidConfig."""
        url, file = f"/repos/{self._ref.repository}/contents/{quote(CONFIG_PATH)}", None
        with _unless_absent():
            _, file = self._repository.requester.requestJsonAndCheck("GET", url)
        if file is None:
            return RepoConfig()
        # GitHub lists a folder, and leaves out the content of a file over 1 MB.
        if not isinstance(file, dict) or file.get("encoding") != "base64":
            raise InvalidConfig(1, "it should be a small text file.")
        return parse_config(base64.b64decode(file["content"]))

    def read_config_or_defaults(self) -> RepoConfig:
        try:
            return self.read_config()
        except InvalidConfig:
            return RepoConfig()

    def base_and_head(self) -> tuple[str, str]:
        """The commits of the pull request."""
        pull_request = self._repository.get_pull(self._ref.number)
        return pull_request.base.sha, pull_request.head.sha

    def read_repository(self) -> dict[str, Any]:
        _, repository = self._repository.requester.requestJsonAndCheck("GET", f"/repos/{self._ref.repository}")
        return dict(repository)

    def role_of(self, login: str) -> str:
        """The user's built-in role in the repository; for a custom role, the access that it grants."""
        with _unless_absent():
            role = self._repository.get_collaborator_role_name(login)
            return role if role in _BUILT_IN_ROLES else self._repository.get_collaborator_permission(login)
        return "none"

    def acknowledge(self, comment: CommentRef) -> None:
        """Add the eyes reaction. GitHub keeps one however often it is sent."""
        self.check_not_moved()
        url = f"{self._issue.repository_url}/{'pulls' if comment.on_diff else 'issues'}/comments/{comment.id}/reactions"
        self._repository.requester.requestJsonAndCheck("POST", url, input={"content": "eyes"})

    def set_label(self, label: str | None, instead_of: Iterable[str]) -> None:
        present = {name.lower() for name in self.labels}
        if label and label.lower() not in present:
            self._issue.add_to_labels(label)
        for outdated in set(instead_of) - {label}:
            if outdated.lower() in present:
                with _unless_absent():
                    self._issue.remove_from_labels(outdated)

    def has_our_comment(self) -> bool:
        """The summary."""
        return bool(self._find_ours(MARKER))

    def publish(self, markdown: str, *, may_create: bool = True) -> str | None:
        """Make `markdown` the text of our summary, and give its URL if there is one. Safe to repeat after a failure."""
        return self._rewrite(MARKER, markdown, may_create)

    def reply(self, key: str, markdown: str) -> None:
        """A comment of its own, which notifies the thread as an edit does not. One for each `key`, however often."""
        self._rewrite(f"<!-- reprobot reply {key} -->", markdown, may_create=True)

    def report_check(self, commit: str, name: str, is_success: bool, title: str, markdown: str) -> bool:
        """One check run for each commit and name. False if the installation has no permission for that."""
        self.check_not_moved()
        url, call = self._issue.repository_url, self._repository.requester.requestJsonAndCheck
        # Never a failure: whether the pull request should merge is not ours to say.
        result = {"conclusion": "success" if is_success else "neutral", "output": {"title": title, "summary": markdown}}
        try:
            _, found = call("GET", f"{url}/commits/{commit}/check-runs", parameters={"check_name": name})
            ours = [run for run in found["check_runs"] if self._is_own_login(f"{(run['app'] or {}).get('slug')}[bot]")]
            if ours:
                call("PATCH", f"{url}/check-runs/{ours[0]['id']}", input=result)
            else:
                call("POST", f"{url}/check-runs", input={"name": name, "head_sha": commit, **result})
        except GithubException as error:
            if error.status != 403 or type(classify(error)) is not GitHubError:
                raise
            return False
        return True

    def _rewrite(self, marker: str, markdown: str, may_create: bool) -> str | None:
        self.check_not_moved()
        body = f"{marker}\n\n{markdown}"
        with self._comment_lock:  # Two threads that both found no comment would both post one.
            found = self._find_ours(marker)
            if not found:
                return self._issue.create_comment(body).html_url if may_create else None
            ours, *surplus = found
            if body != ours.body:
                ours.edit(body)
            for late in surplus:  # A POST that timed out can land after the retry has looked for it.
                late.delete()
            return ours.html_url

    def _find_ours(self, marker: str) -> list[IssueComment]:
        # Anyone can type the marker, but nobody else can have the App's login. Workflows share theirs, and may quote.
        return [
            comment
            for comment in self._issue.get_comments()
            if _is_by_bot(comment) and comment.body.startswith(marker) and self._is_own_login(comment.user.login)
        ]


def report_of(issue: Issue, repository: str) -> Report:
    """The issue, with what people (not bots) have added to it."""
    return Report(
        body=issue.body or "",
        title=issue.title,
        comments=tuple(comment.body for comment in issue.get_comments() if not _is_by_bot(comment)),
        date=issue.created_at.date(),
        repository=repository,
    )


def _is_by_bot(comment: IssueComment) -> bool:
    # A deleted account's comment has no user.
    return comment.user is not None and comment.user.type == "Bot"


@contextmanager
def _unless_absent() -> Iterator[None]:
    """By the status: PyGithub has a class only for a 404 that says "not found", and an empty repository's does not."""
    try:
        yield
    except GithubException as error:
        if error.status != 404:
            raise
