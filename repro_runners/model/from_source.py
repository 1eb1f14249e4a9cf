"""A compiler that comes from its repository, and not from a wheel."""

import datetime
from typing import Annotated

from pydantic import Field, NonNegativeInt, StringConstraints

from .base import Frozen, Sha256
from .observation import Name
from .repro import Attachment

CommitId = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]


class CommitSource(Frozen):
    """What a runner needs in order to run one commit. Each archive is a gzipped tar with one top folder."""

    id: CommitId
    day: datetime.date
    packages: Attachment
    """The folders of its Python packages."""
    native: Sha256
    """A digest of every file that a native build may read. Commits that share it share a build."""
    is_trusted: bool = False
    """It is on a branch or a tag of the project. Only then may its build leave anything for other commits."""
    branch: str = ""
    """The branch that it stands for, if it was asked for by one."""
    later_tags: tuple[str, ...] = ()
    """The tags that contain it."""
    whole: tuple[Attachment, ...] = ()
    """The repository and then its submodules, each named by its place. With these, the runner may build it."""

    @property
    def name(self) -> str:
        return f"{self.branch} at `{self.id[:8]}`" if self.branch else f"commit `{self.id[:8]}`"


class Composition(Frozen):
    """Which files of a build came from a commit or a working tree, and which from a wheel."""

    own_files: NonNegativeInt
    own_libraries: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    wheel_libraries: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    wheel_files: Annotated[tuple[Name, ...], Field(max_length=100)] = ()
    """The first of those that are no libraries."""
    wheel_file_count: NonNegativeInt = 0
