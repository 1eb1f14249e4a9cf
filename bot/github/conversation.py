"""Reads one issue and keeps our one comment on it; every method blocks."""

from github import UnknownObjectException
from github.IssueComment import IssueComment
from github.Repository import Repository

from bot.intake import Report

from .events import IssueRef

MARKER = "<!-- reprobot -->"
_NOTICE_START = f"{MARKER}\n<!-- notice -->\n\n"
_NOTICE_END = "\n\n<!-- /notice -->"
_BUILT_IN_ROLES = ("none", "read", "triage", "write", "maintain", "admin")


class Conversation:
    def __init__(self, repository: Repository, issue: IssueRef, own_login: str) -> None:
        self._repository = repository
        self._repository_name = issue.repository
        self._issue = repository.get_issue(issue.number)
        self._own_login = own_login

    def read_report(self) -> Report:
        """The issue, with what people (not bots) have added to it."""
        return Report(
            body=self._issue.body or "",
            title=self._issue.title,
            comments=tuple(comment.body for comment in self._issue.get_comments() if not _is_by_bot(comment)),
            date=self._issue.created_at.date(),
            repository=self._repository_name,
        )

    def role_of(self, login: str) -> str:
        """The user's built-in role in the repository; for a custom role, the access that it grants."""
        try:
            role = self._repository.get_collaborator_role_name(login)
            return role if role in _BUILT_IN_ROLES else self._repository.get_collaborator_permission(login)
        except UnknownObjectException:
            return "none"

    def publish(self, markdown: str) -> None:
        """Make `markdown` the text of our comment. Safe to repeat after a failure, as it looks before it posts."""
        self._write(self._find_ours(), f"{MARKER}\n\n{markdown}")

    def publish_notice(self, markdown: str) -> None:
        """Put `markdown` at the top of our comment, in place of an earlier notice and above earlier findings."""
        ours = self._find_ours()
        earlier = ours.body if ours else ""
        findings = earlier.partition(_NOTICE_END)[2] if earlier.startswith(_NOTICE_START) else earlier
        self._write(ours, f"{_NOTICE_START}{markdown}{_NOTICE_END}{findings.removeprefix(MARKER)}")

    def _write(self, ours: IssueComment | None, body: str) -> None:
        if ours is None:
            self._issue.create_comment(body)
        elif ours.body != body:
            ours.edit(body)

    def _find_ours(self) -> IssueComment | None:
        # Anyone can type the marker, but nobody else can have the App's login.
        for comment in self._issue.get_comments():
            if _is_by_bot(comment) and comment.user.login == self._own_login and MARKER in comment.body:
                return comment
        return None


def _is_by_bot(comment: IssueComment) -> bool:
    # A deleted account's comment has no user.
    return comment.user is not None and comment.user.type == "Bot"
