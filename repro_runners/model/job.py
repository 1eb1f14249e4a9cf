"""The unit of work that the bot hands to a runner, and what comes back."""

from typing import Annotated, Literal

from pydantic import PositiveFloat, PositiveInt, StringConstraints

from .base import Frozen, WorkPath
from .findings import Findings
from .repro import Attachment, Repro

GpuUse = Literal["never", "if-needed", "always"]


class Job(Frozen):
    kind: Literal["diagnose"] = "diagnose"
    repro: Repro
    seconds: PositiveFloat = 600
    """The time for trials. When it or `runs` is spent, the job reports what it has."""
    runs: PositiveInt = 200
    gpu: GpuUse = "if-needed"

    @property
    def blobs(self) -> frozenset[str]:
        """The hashes of the files that a runner must hold before it starts."""
        return frozenset(attachment.sha256 for attachment in self.repro.attachments)


class SourceTree(Frozen):
    revision: Annotated[str, StringConstraints(pattern=r"^\w[\w.]{0,60}$")]
    folders: tuple[WorkPath, ...]

    @property
    def attachment_name(self) -> str:
        """Of a gzipped tar with one top folder. It has no ending, or the sandbox would unpack all of it."""
        return f"source-at-{self.revision}"


class Outcome(Frozen):
    findings: Findings
    needs: Literal["gpu"] | None = None
    """What another runner would need to get further."""
    source: SourceTree | None = None
    """What to attach to the job, for another try."""
    artifacts: tuple[Attachment, ...] = ()
    """Dumps that the runner left in its blob store."""
