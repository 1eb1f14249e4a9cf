"""When a symptom came and went."""

from typing import Annotated

from pydantic import StringConstraints

from .base import Frozen, PackageName, VersionText
from .evidence import Evidence
from .witness import Reading

Revision = Annotated[str, StringConstraints(pattern=r"^\w[\w.]{0,60}$")]


class Build(Frozen):
    package: PackageName
    version: VersionText
    revision: Revision | None = None
    """Its tag or commit in the project's repository."""
    is_commit: bool = False
    """It is that commit, and `version` names only the release whose dependencies it ran with."""

    @property
    def name(self) -> str:
        return (self.revision or "")[:8] if self.is_commit else self.version


class Mark(Frozen):
    version: str
    reading: Reading | None
    """None for a release that was not run."""


class Commit(Frozen):
    id: str
    subject: str
    touches_cause: bool = False
    """It changes or names the cause's site or pass, or changes a file that only the failing run needs."""


class Change(Frozen):
    """The symptom is in one of two builds and not in the other, and each side was confirmed."""

    before: Build
    after: Build
    is_exact: bool
    """No release lies between them."""
    commit_range: str | None = None
    commit_count: int = 0
    suspects: tuple[Commit, ...] = ()
    """Commits of that range, those that touch the site or the pass first."""
    is_bisected: bool = False
    """The range was narrowed by running commits."""
    first_pass: str | None = None
    """The first pass after which the two builds' IR differs."""
    hunk: Evidence | None = None
    remark: str = ""

    @property
    def commit(self) -> Commit | None:
        return self.suspects[0] if self.is_bisected and self.commit_count == 1 else None


class History(Frozen):
    first_bad: str | None = None
    fixed_in: str | None = None
    first_bad_commit: str | None = None
    fix_commit: str | None = None
    came: Change | None = None
    went: Change | None = None
    latest: Mark | None = None
    nightly: Mark | None = None
    releases: tuple[Mark, ...] = ()
    """Oldest first."""
    remark: str = ""
