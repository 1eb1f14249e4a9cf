"""What a delivery can ask of the bot: to look at an issue, or to drop work."""

import hashlib
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from repro_runners.model import Frozen
from repro_runners.model.base import Sha256

from .commands import ReproCommand

# These end up in API paths and in logs, so they are held to GitHub's own alphabets.
RepositoryName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,100}/[A-Za-z0-9_.-]{1,100}$")]
Login = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_][A-Za-z0-9_.\[\]-]{0,99}$")]
Number = Annotated[int, Field(strict=True, gt=0, lt=2**63)]


class IssueRef(Frozen):
    """An issue or a pull request."""

    installation: Number
    repository: RepositoryName
    number: Number

    @property
    def account(self) -> str:
        return self.repository.partition("/")[0]

    def numbered(self, number: int) -> "IssueRef":
        return self.model_copy(update={"number": number})

    def __str__(self) -> str:
        return f"{self.repository}#{self.number}"


class CommentRef(Frozen):
    id: Number
    on_diff: bool = False


class TextBeforeEdit(Frozen):
    """The text before an edit; None for a part that did not change."""

    title: str | None = None
    body: str | None = None


class Request(Frozen):
    """Someone's reason for us to look at an issue, whose present text is read when the work starts."""

    issue: IssueRef
    sender: Login
    sender_is_author: bool
    command: ReproCommand | None = None
    comment: CommentRef | None = None
    """Where the command is."""
    edit: TextBeforeEdit | None = None
    label: str | None = None
    """The label that was just added."""
    addition: Sha256 | None = None
    """Of the text of a new comment that is no command, and may add to the repro."""
    fixes: tuple[Number, ...] = ()
    """The issues that a pull request says it fixes."""
    repository_id: Number | None = None
    """It outlasts a rename or a transfer."""

    @property
    def asked(self) -> bool:
        return self.command is not None


class Withdrawal(Frozen):
    """The end of work on one issue, on some repositories, or, with neither named, on a whole installation."""

    reason: str
    installation: Number
    issue: IssueRef | None = None
    repositories: tuple[RepositoryName, ...] = ()
    spares_commands: bool = False
    leaves_it: Literal["closed", "gone"] | None = None


class Reopened(Frozen):
    issue: IssueRef


class Installed(Frozen):
    """The App was put on these repositories, perhaps again and so under a new installation."""

    installation: Number
    repositories: dict[int, RepositoryName]
    """By id."""
    issue: None = None


Content = Request | Withdrawal | Reopened | Installed
"""Of a delivery."""


def digest_of(comment: str) -> str:
    return hashlib.sha256(comment.encode(errors="replace")).hexdigest()
