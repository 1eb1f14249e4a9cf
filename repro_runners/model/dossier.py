"""The record behind the findings, for the report page. Each long text stands once, and is named by its position."""

from .base import Frozen
from .repro import Script
from .witness import Reading

Span = tuple[int, int, int, int]
"""Lines that differ: the start and end in the old text, and then in the new."""


class TextDiff(Frozen):
    title: str
    old: int
    new: int
    spans: tuple[Span, ...]


class StepRecord(Frozen):
    command: str
    result: str
    stdout: int
    stderr: int


class TrialRecord(Frozen):
    label: str
    runs: int
    steps: tuple[StepRecord, ...]
    """Of the first run."""
    result: str = ""
    """What an experiment made of it."""
    reading: Reading | None = None
    """Whether the first run shows the symptom, where that is known."""
    endings: tuple[str, ...] = ()
    """How each run ended."""
    conditions: tuple[str, ...] = ()
    """What the bot did to it that its commands do not show."""
    edits: tuple[TextDiff, ...] = ()
    """Its files against the script's, each titled with its name."""


class PassRecord(Frozen):
    name: str
    is_finished: bool
    is_changed: bool
    diff: TextDiff | None = None
    """For a pass that did not finish or changed nothing, its input against itself. None where the IR was not kept."""
    function: str = ""


class Parting(Frozen):
    """The watched run against that of its control, pass by pass."""

    control: str
    is_shown: bool
    """The symptom is still there while the passes are watched. If not, nothing was compared."""
    position: int | None = None
    """Of the first pass at which the IR differs; None if there is none."""
    is_in_input: bool = False
    """That pass was given different IR already."""
    diff: TextDiff | None = None


class Dossier(Frozen):
    files: dict[str, str] = {}
    diffs: tuple[TextDiff, ...] = ()
    passes: tuple[PassRecord, ...] = ()
    trials: tuple[TrialRecord, ...] = ()
    texts: tuple[str, ...] = ()
    watched: str = ""
    """The label of the trial whose passes these are."""
    passes_left_out: int = 0
    parting: Parting | None = None


def first_files(script: Script) -> dict[str, str]:
    """Each file as it is first saved, whether before the commands or between them."""
    files = dict(script.files)
    for step in script.steps:
        files |= {name: text for name, text in step.writes.items() if name not in files}
    return files
