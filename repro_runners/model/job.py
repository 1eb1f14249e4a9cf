"""The unit of work that the bot hands to a runner, and what comes back."""

import datetime
from collections.abc import Callable
from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from .base import Frozen, WorkPath
from .evidence import Evidence
from .findings import Findings
from .from_source import CommitSource, Composition
from .history import Build, Revision
from .repro import Attachment, Repro
from .witness import Reading

GpuUse = Literal["never", "if-needed", "always"]
Need = Literal["gpu", "build"]
Progress = Callable[[str], None]
"""Is told each step of a job as it starts."""
# A worker's remarks, which a server that knows of other workers replaces. They travel in the fleet's messages.
ASK_FOR_GPU = "A maintainer can run it on a GPU with `/repro gpu`."
NO_GPU = "This runner has no GPU."


class SourceTree(Frozen):
    revision: Revision
    folders: tuple[WorkPath, ...]

    @property
    def attachment_name(self) -> str:
        """Of a gzipped tar with one top folder. It has no ending, or the sandbox would unpack all of it."""
        return f"source-at-{self.revision}"


class Target(Frozen):
    """A release, or a commit with that release's dependencies."""

    build: Build | None = None
    """None for the latest release of `day`."""
    day: datetime.date | None = None
    commit: CommitSource | None = None
    source: Attachment | None = None
    """How a version 1 message gives a commit: its package alone."""


class Sighting(Frozen):
    reading: Reading
    version: str = ""
    failure: Evidence | None = None
    """What happened instead, for a different failure."""
    is_the_builds: bool = False
    """That failure is not for a limit of ours, or for want of a GPU or a package."""
    native_source: str = ""
    """Never set. Version 1 messages have it."""
    composition: Composition | None = None


class Job(Frozen):
    kind: Literal["diagnose", "locate", "history", "reduce", "compare", "ir"] = "diagnose"
    repro: Repro
    seconds: PositiveFloat = 600
    """The time for trials. When it or `runs` is spent, the job reports what it has."""
    runs: PositiveInt = 200
    gpu: GpuUse = "if-needed"
    dumps: bool = False
    """Whether a diagnosis leaves a `Dossier` as its artifact."""
    commit: CommitSource | None = None
    """What to diagnose in place of a release, or what was diagnosed."""
    earlier: Findings | None = None
    """The diagnosis that every other kind of job starts from."""
    targets: tuple[Target, ...] = ()
    """What a `compare` or an `ir` job runs on."""
    after: str | None = None
    """The pass or stage whose IR is wanted."""
    confirm: bool = False
    """Whether it reads each target until chance is ruled out, or once."""
    serial: int = 0
    """Tells a job from an equal one before it, whose outcome must not be reused."""

    @property
    def commits(self) -> list[CommitSource]:
        return list(filter(None, [self.commit, *(target.commit for target in self.targets)]))

    @property
    def may_build(self) -> bool:
        return any(commit.whole for commit in self.commits)

    @property
    def blobs(self) -> frozenset[str]:
        """The hashes of the files that a runner must hold before it starts."""
        sources = [part for commit in self.commits for part in (commit.packages, *commit.whole)]
        sources += [target.source for target in self.targets if target.source]
        return frozenset(attachment.sha256 for attachment in (*self.repro.attachments, *sources))


class Outcome(Frozen):
    findings: Findings
    needs: Need | None = None
    """What it would take to get further: another runner's GPU, or all of a commit's source, to build it."""
    source: SourceTree | None = None
    """What to attach to the job, for another try."""
    sightings: tuple[Sighting, ...] = ()
    """One for each of the job's targets."""
    artifacts: tuple[Attachment, ...] = ()
    """Dumps that the runner left in its blob store."""

    def remarking_on_gpu(self, remark: str) -> "Outcome":
        """In place of what a runner has said about its own machine's GPUs."""
        others = (other for other in self.findings.remarks if other not in (ASK_FOR_GPU, NO_GPU))
        return self.model_copy(update={"findings": self.findings.model_copy(update={"remarks": (remark, *others)})})
