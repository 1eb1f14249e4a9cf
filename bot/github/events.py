"""Turns a webhook payload into what it asks of the bot, if anything."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from pydantic import ValidationError

from .closing import issues_closed_by
from .commands import find_command
from .payloads import (
    CommentPayload,
    InstallationPayload,
    IssuePayload,
    Payload,
    PullRequestPayload,
    ReviewCommentPayload,
    User,
)
from .request import CommentRef, Content, Installed, Reopened, Request, TextBeforeEdit, Withdrawal, digest_of

# Code, a link or a version. Most comments have none, and need no job.
_MAY_ADD_TO_REPRO = re.compile(r"```|~~~|\bimport |https://|\d\.\d")


class MalformedPayload(Exception):
    """The message names the field at fault and quotes nothing of the payload."""


def read_delivery(event: str, payload: bytes) -> Content | None:
    """`event` is the delivery's `X-GitHub-Event`. None if there is nothing to do."""
    try:
        reading = _READINGS.get((event, Payload.model_validate_json(payload).action))
        if reading is None:
            return None
        shape, reader = reading
        return reader(shape.model_validate_json(payload))
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedPayload(f"{'.'.join(map(str, first['loc'])) or 'payload'}: {first['msg']}") from None


def _request(payload: IssuePayload, user: User | None, **details: Any) -> Request | None:
    if user is None or user.type == "Bot":
        return None
    is_author = payload.issue.user is not None and payload.issue.user.login == user.login
    return Request(
        issue=payload.ref, sender=user.login, sender_is_author=is_author, repository_id=payload.repository.id, **details
    )


def _unasked(payload: IssuePayload, user: User | None, **details: Any) -> Request | None:
    author = payload.issue.user
    return None if author and author.type == "Bot" else _request(payload, user, **details)


def _opened(payload: IssuePayload) -> Request | None:
    return _unasked(payload, payload.issue.user)


def _edited(payload: IssuePayload) -> Request | None:
    before = {part: change.before or "" for part, change in payload.changes if change}
    return _unasked(payload, payload.sender, edit=TextBeforeEdit(**before)) if before else None


def _labeled(payload: IssuePayload) -> Request | None:
    return _unasked(payload, payload.sender, label=payload.label.name) if payload.label else None


def _commented(payload: CommentPayload) -> Request | None:
    command = find_command(payload.comment.body)
    comment = CommentRef(id=payload.comment.id, on_diff=isinstance(payload, ReviewCommentPayload))
    return _request(payload, payload.comment.user, command=command, comment=comment) if command else None


def _commented_on_issue(payload: CommentPayload) -> Request | None:
    text = payload.comment.body
    if find_command(text) or payload.issue.pull_request or not _MAY_ADD_TO_REPRO.search(text):
        return _commented(payload)
    return _unasked(payload, payload.comment.user, addition=digest_of(text))


def _proposed(payload: PullRequestPayload) -> Request | None:
    fixes = issues_closed_by(payload.issue.body or "", payload.repository.full_name)
    return _unasked(payload, payload.sender, fixes=fixes) if fixes and not payload.issue.draft else None


def _proposal_edited(payload: PullRequestPayload) -> Request | None:
    request, before = _proposed(payload), payload.changes.body
    is_new = request and before and request.fixes != issues_closed_by(before.before or "", request.issue.repository)
    return request if is_new else None


def _comment_edited(payload: CommentPayload) -> Request | None:
    # Whoever edits another's comment must neither speak in their name nor lend them a role.
    if payload.changes.body is None or payload.sender != payload.comment.user:
        return None
    request = _commented(payload)
    return request if request and request.command != find_command(payload.changes.body.before or "") else None


def _issue_withdrawn(
    how: str, payload: IssuePayload, spares_commands: bool = False, leaves_it: Literal["closed", "gone"] | None = None
) -> Withdrawal:
    return Withdrawal(
        reason=f"the issue was {how}",
        installation=payload.installation.id,
        issue=payload.ref,
        spares_commands=spares_commands,
        leaves_it=leaves_it,
    )


def _installation_withdrawn(how: str, payload: InstallationPayload) -> Withdrawal:
    return Withdrawal(reason=f"the installation was {how}", installation=payload.installation.id)


def _repositories_removed(payload: InstallationPayload) -> Withdrawal | None:
    names = tuple(repository.full_name for repository in payload.repositories_removed)
    reason = "the repository was removed from the installation"
    return Withdrawal(reason=reason, installation=payload.installation.id, repositories=names) if names else None


def _installed(payload: InstallationPayload) -> Installed | None:
    named = {one.id: one.full_name for one in payload.repositories or payload.repositories_added if one.id}
    return Installed(installation=payload.installation.id, repositories=named) if named else None


_NEW_HEAD = ("opened", "reopened", "ready_for_review", "synchronize")
_Shape = type[IssuePayload] | type[InstallationPayload]
_READINGS: dict[tuple[str, str | None], tuple[_Shape, Callable[[Any], Content | None]]] = {
    ("issues", "opened"): (IssuePayload, _opened),
    ("issues", "edited"): (IssuePayload, _edited),
    ("issues", "labeled"): (IssuePayload, _labeled),
    ("issues", "closed"): (IssuePayload, partial(_issue_withdrawn, "closed", spares_commands=True, leaves_it="closed")),
    ("issues", "reopened"): (IssuePayload, lambda payload: Reopened(issue=payload.ref)),
    ("issues", "locked"): (IssuePayload, partial(_issue_withdrawn, "locked", spares_commands=True)),
    ("issues", "transferred"): (IssuePayload, partial(_issue_withdrawn, "moved", leaves_it="gone")),
    ("issues", "deleted"): (IssuePayload, partial(_issue_withdrawn, "deleted", leaves_it="gone")),
    ("issue_comment", "created"): (CommentPayload, _commented_on_issue),
    ("issue_comment", "edited"): (CommentPayload, _comment_edited),
    ("pull_request_review_comment", "created"): (ReviewCommentPayload, _commented),
    ("pull_request_review_comment", "edited"): (ReviewCommentPayload, _comment_edited),
    **{("pull_request", action): (PullRequestPayload, _proposed) for action in _NEW_HEAD},
    ("pull_request", "edited"): (PullRequestPayload, _proposal_edited),
    ("pull_request", "closed"): (PullRequestPayload, partial(_issue_withdrawn, "closed", spares_commands=True)),
    ("installation", "created"): (InstallationPayload, _installed),
    ("installation_repositories", "added"): (InstallationPayload, _installed),
    ("installation", "deleted"): (InstallationPayload, partial(_installation_withdrawn, "removed")),
    ("installation", "suspend"): (InstallationPayload, partial(_installation_withdrawn, "suspended")),
    ("installation_repositories", "removed"): (InstallationPayload, _repositories_removed),
}
