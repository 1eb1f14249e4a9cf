"""The passes of a compiler, and the compilers below it."""

from collections.abc import Callable
from dataclasses import dataclass

from repro_runners.model import PassRun, StepResult

from .parts import NEVER
from .switches import ForcedSwitch


@dataclass(frozen=True)
class PassLog:
    """The compiler's own dump of its passes, for those that the probe cannot hook."""

    switches: tuple[ForcedSwitch, ...]
    read: Callable[[StepResult], list[PassRun]]
    """A pass that the log cannot name has an empty name. It is the next one in a known-good program's log."""


@dataclass(frozen=True, kw_only=True)
class PassLayer:
    """One pass manager's passes. The probe watches them, unless the layer has a log."""

    log: PassLog | None = None
    skip: str = ""
    """Code that leaves out the pass named `PASS`, and does nothing if that is another layer's."""
    show: str = ""
    """Code that names each pass as it starts, and prints the IR around the one named `PASS`."""
    required: str = NEVER
    """A pattern for the passes that cannot be left out."""
    splits_kernels: str = NEVER
    """A pattern for the passes whose leaving out also keeps an operation from being fused with its neighbours."""
    may_ignore_skip: bool = False
    """The compiler may run a pass that it was told to leave out, and say nothing."""
    reparse: str = ""
    """Code that prints and parses the IR before the pass named `PASS` gets it, and fails if the text then differs."""


@dataclass(frozen=True, kw_only=True)
class Tier:
    """A part of the compiler at which it can be stopped, so that the script runs on what there is by then."""

    name: str
    """Tiers in a row may share one. They then only narrow the search for a pass."""
    stop: ForcedSwitch | None = None
    """Leaves out the later tiers. The last has none."""
    note: str | None = None
    """What the probe notes when a run gets to it."""
    passes: str = NEVER
    """A pattern for its passes."""
    files: str = ""
    """A pattern for its files. Of tiers that share a name, the last has it."""


@dataclass(frozen=True, kw_only=True)
class BackEnd:
    """A compiler that is handed the toolchain's last IR. The strings but its name are patterns."""

    name: str
    rejects: str
    """Its words as it rejects its input, or breaks down."""
    stage: str = ""
    """The stage whose last text is the input that it rejects."""
    line_number: str = NEVER
    """Where its message gives a line of that input."""
    symbols: str = NEVER
    """Its functions in a native stack."""
    levels: tuple[ForcedSwitch, ...] = ()
    """Its optimisation levels below the usual one, lowest first."""
    pass_limit: str = ""
    """Code that stops LLVM's optimiser after `LIMIT` passes, and has it list them."""
