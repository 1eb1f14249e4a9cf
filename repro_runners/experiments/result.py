"""What an experiment returns."""

from collections.abc import Set
from dataclasses import dataclass

from repro_runners.model import Cause, Complaint, Evidence, Script, StepResult, Trial
from repro_runners.symptoms import Symptom

AS_REPORTED = "as reported"


@dataclass(frozen=True)
class LabelledTrial:
    """Names a trial for the report page, and gives it a line in the comment's table."""

    label: str
    trial: Trial | None = None
    result: str | None = None
    """By default, how the trial ended."""
    runs: int = 0
    """For a line that stands for no one trial."""
    is_in_table: bool = True


@dataclass(frozen=True)
class Oddity:
    """Something amiss in a run that ends well. It is found without the report, which may be about something else."""

    about: Set[Complaint]
    """The complaints that it would bear out."""
    lines: tuple[str, ...] = ()
    """Our run's own lines, for which the report is searched."""
    is_strong: bool = False
    """It is a fault whatever the report says. A weak one, such as a dump that a cache silences, may be by design."""
    is_provoked: bool = False
    """It takes a switch that the reporter did not use."""
    lacking: tuple[str, ...] = ()
    """The lines that only its control prints."""
    control: StepResult | None = None
    """A run that may have the quoted error, where the trouble is that the script's own run does not."""


@dataclass(frozen=True)
class Absence:
    """A fault that was tested for, and is not there."""

    about: Set[Complaint]
    sentence: str
    evidence: tuple[Evidence, ...] = ()
    needs_launch: bool = True
    """It means nothing if a kernel was compiled and not run."""
    is_luck: bool = False
    """It is a crash or a hang of which nothing is quoted, and such faults often spare another machine."""


@dataclass(frozen=True, kw_only=True)
class ExperimentResult:
    cause: Cause | None = None
    symptom: Symptom | None = None
    trial: Trial | None = None
    """With the symptom, how the finding is looked for again, where that is not how the experiment was given it."""
    oddity: Oddity | None = None
    absence: Absence | None = None
    entries: tuple[LabelledTrial, ...] = ()
    preface: str = ""
    """What narrows the cause down, and so is said before it."""
    layer: str | None = None
    """For `Cause.layer`."""
    remarks: tuple[str, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    """What is worth showing, and belongs to no cause."""
    triggers: tuple[str, ...] = ()
    neighbours: tuple[Script, ...] = ()
    """Scripts like the trial's that lack the symptom."""


NOTHING = ExperimentResult()
