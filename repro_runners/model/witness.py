"""A symptom written down, so that it can be looked for in another build or a smaller script."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, PositiveFloat

from .base import Frozen, PackageName, VersionText
from .from_source import CommitSource
from .observation import StepResult
from .repro import Repro, Script


class Reading(StrEnum):
    SHOWN = "shown"
    ABSENT = "absent"
    OTHER = "other"
    """A different failure, which says nothing about the symptom."""


class Control(Frozen):
    """The change that took the symptom away. A recipe, so that it applies to a ported or reduced script too."""

    without: tuple[str, ...] = ()
    """Switches to turn off."""
    from_empty: bool = False
    skipping: str | None = None
    """A pass to leave out."""


Sign = Literal[
    "failure", "hidden-failure", "ir", "line-info", "output", "quote", "silence", "lost-output",
    "reference", "unwritten-memory", "varies", "old-code", "other-course",
]  # fmt: skip


class Witness(Frozen):
    sign: Sign
    repro: Repro
    """Its one script is the one that shows the symptom."""
    control: Control | None = None
    failure: StepResult | None = None
    """Of the script; for `hidden-failure`, of the control."""
    quotes: tuple[tuple[str, ...], ...] = ()
    stage: str = ""
    hunk: str = ""
    neighbours: tuple[Script, ...] = ()
    """The reporter's own controls that lack the symptom."""
    pins: dict[PackageName, VersionText] = {}
    commit: CommitSource | None = None
    """The commit that showed it, if no release did."""
    seconds: PositiveFloat = 90
    shown_in: Annotated[int, Field(ge=1, le=100)] = 2
    missed_in: Annotated[int, Field(ge=0, le=100)] = 0
    """How many runs did and did not show it."""
