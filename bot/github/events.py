"""Turns a webhook payload into the request for work that it holds, if it holds one."""

from collections.abc import Callable
from typing import Annotated

from pydantic import BaseModel, Field, StringConstraints, ValidationError

from repro_runners.model import Frozen

from .commands import Command, find_command

# These end up in API paths and in logs, so they are held to GitHub's own alphabets.
RepositoryName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,100}/[A-Za-z0-9_.-]{1,100}$")]
Login = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.\[\]-]{0,99}$")]
Number = Annotated[int, Field(strict=True, gt=0, lt=2**63)]


class MalformedPayload(Exception):
    """The message names the field at fault and quotes nothing of the payload."""


class IssueRef(Frozen):
    installation: Number
    repository: RepositoryName
    number: Number

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class Request(Frozen):
    """Someone's reason for us to look at an issue. It holds no issue text, which is read when the work starts."""

    issue: IssueRef
    sender: Login
    sender_is_author: bool
    command: Command | None = None

    @property
    def asked(self) -> bool:
        return self.command is not None


def read_request(event: str, payload: bytes) -> Request | None:
    """The request in a delivery whose `X-GitHub-Event` is `event`; None if there is nothing to do."""
    try:
        reader = _READERS.get((event, _Payload.model_validate_json(payload).action))
        return reader(payload) if reader else None
    except ValidationError as error:
        first = error.errors()[0]
        raise MalformedPayload(f"{'.'.join(map(str, first['loc'])) or 'payload'}: {first['msg']}") from None


class _Payload(BaseModel):
    action: str | None = None


class _User(BaseModel):
    login: Login
    type: str = "User"


class _Issue(BaseModel):
    number: Number
    user: _User | None
    pull_request: object = None


class _Comment(BaseModel):
    body: str
    user: _User | None


class _Repository(BaseModel):
    full_name: RepositoryName


class _Installation(BaseModel):
    id: Number


class _IssuePayload(BaseModel):
    issue: _Issue
    repository: _Repository
    installation: _Installation

    def request_from(self, user: _User | None, command: Command | None = None) -> Request | None:
        if user is None or user.type == "Bot" or self.issue.pull_request is not None:
            return None
        issue = IssueRef(
            installation=self.installation.id, repository=self.repository.full_name, number=self.issue.number
        )
        is_author = self.issue.user is not None and self.issue.user.login == user.login
        return Request(issue=issue, sender=user.login, sender_is_author=is_author, command=command)


class _CommentPayload(_IssuePayload):
    comment: _Comment


def _issue_opened(payload: bytes) -> Request | None:
    opened = _IssuePayload.model_validate_json(payload)
    return opened.request_from(opened.issue.user)


def _comment_created(payload: bytes) -> Request | None:
    created = _CommentPayload.model_validate_json(payload)
    command = find_command(created.comment.body)
    return created.request_from(created.comment.user, command) if command else None


_READERS: dict[tuple[str, str | None], Callable[[bytes], Request | None]] = {
    ("issues", "opened"): _issue_opened,
    ("issue_comment", "created"): _comment_created,
}
