"""Everything that crosses a boundary: frozen, validated, and written as JSON."""

from .base import Frozen, is_work_path
from .dossier import Dossier, PassRecord, Span, StepRecord, TextDiff, TrialRecord
from .evidence import Evidence
from .findings import (
    Cause,
    Comparison,
    Device,
    Environment,
    Findings,
    Kind,
    RegressionTest,
    Row,
    Suspect,
    Verdict,
    code,
)
from .from_source import CommitSource, Composition
from .history import Build, Change, Commit, History, Mark
from .job import GpuUse, Job, Outcome, Progress, Sighting, SourceTree, Target
from .observation import Ending, Executed, Frame, Observation, Operation, PassRun, Raised, Stage, StepResult, short_path
from .repro import MAX_CLAIM_TEXT, MAX_STEPS, Attachment, Claim, Complaint, QuotedError, Repro, Script, Step
from .trial import Trial, Watch
from .witness import Control, Reading, Sign, Witness

__all__ = [
    "MAX_CLAIM_TEXT",
    "MAX_STEPS",
    "Attachment",
    "Build",
    "Cause",
    "Change",
    "Claim",
    "Commit",
    "CommitSource",
    "Comparison",
    "Complaint",
    "Composition",
    "Control",
    "Device",
    "Dossier",
    "Ending",
    "Environment",
    "Evidence",
    "Executed",
    "Findings",
    "Frame",
    "Frozen",
    "GpuUse",
    "History",
    "Job",
    "Kind",
    "Mark",
    "Observation",
    "Operation",
    "Outcome",
    "PassRecord",
    "PassRun",
    "Progress",
    "QuotedError",
    "Raised",
    "Reading",
    "RegressionTest",
    "Repro",
    "Row",
    "Script",
    "Sighting",
    "Sign",
    "SourceTree",
    "Span",
    "Stage",
    "Step",
    "StepRecord",
    "StepResult",
    "Suspect",
    "Target",
    "TextDiff",
    "Trial",
    "TrialRecord",
    "Verdict",
    "Watch",
    "Witness",
    "code",
    "is_work_path",
    "short_path",
]  # fmt: skip
