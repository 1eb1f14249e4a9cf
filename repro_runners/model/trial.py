"""One run of a script under chosen conditions."""

from typing import Literal

from .base import Frozen
from .repro import Attachment, Script


class Watch(Frozen):
    """What the probe does beyond its passive capture. Any of it may disturb the compiler."""

    passes: bool = False
    """Record the IR around each pass."""
    verify: bool = False
    """Ask the compiler's verifier about each snapshot."""
    forensics: bool = False
    """Recover an exception's variables and C++ type, and a crash's native stack. It is slow, and may itself crash."""
    lines_of: str | None = None
    """Record which lines are executed, in the script and in the Python files that match this pattern."""
    operations: bool = False
    """Record each operation that is run by itself, with its values."""
    flag: str | None = None
    """Record where this flag is read."""
    flag_sites: tuple[str, ...] | None = None
    """Let only these reads see the flag as set; None lets all."""


class Trial(Frozen):
    """A script with its switches applied. It always starts with an empty home, temp and cache folder."""

    script: Script
    attachments: tuple[Attachment, ...] = ()
    cache: Literal["shared", "empty"] = "shared"
    """`empty` deletes what earlier Python steps wrote before each later one."""
    forget: tuple[str, ...] | None = None
    """Limits that deletion to these paths."""
    watch: Watch = Watch()
    architecture: int | None = None
    seconds: float = 90
    """The time limit of each step."""

    def running(self, script: Script) -> "Trial":
        return self.model_copy(update={"script": script})

    def watching(self, watch: Watch) -> "Trial":
        return self.model_copy(update={"watch": watch})

    def from_empty(self, only: tuple[str, ...] | None = None) -> "Trial":
        return self.model_copy(update={"cache": "empty", "forget": only})
