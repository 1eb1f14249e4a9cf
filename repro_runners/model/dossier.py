"""The record behind the findings, for the report page. Each long text stands once, and is named by its position."""

from .base import Frozen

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


class PassRecord(Frozen):
    name: str
    is_finished: bool
    is_changed: bool
    diff: TextDiff | None = None
    """For a pass that did not finish, its input against itself. None where the IR was not kept."""


class Dossier(Frozen):
    files: dict[str, str] = {}
    diffs: tuple[TextDiff, ...] = ()
    passes: tuple[PassRecord, ...] = ()
    trials: tuple[TrialRecord, ...] = ()
    texts: tuple[str, ...] = ()
