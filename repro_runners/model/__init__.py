"""Everything that crosses a boundary: frozen, validated, and written as JSON."""

from .base import Frozen, is_work_path
from .findings import Cause, Device, Environment, Evidence, Findings, History, Kind, Row, Verdict, code
from .job import GpuUse, Job, Outcome, SourceTree
from .observation import Ending, Frame, Observation, PassRun, Raised, Stage, StepResult
from .repro import MAX_STEPS, Attachment, Claim, Complaint, QuotedError, Repro, Script, Step
from .trial import Trial, Watch

__all__ = [
    "MAX_STEPS",
    "Attachment",
    "Cause",
    "Claim",
    "Complaint",
    "Device",
    "Ending",
    "Environment",
    "Evidence",
    "Findings",
    "Frame",
    "Frozen",
    "GpuUse",
    "History",
    "Job",
    "Kind",
    "Observation",
    "Outcome",
    "PassRun",
    "QuotedError",
    "Raised",
    "Repro",
    "Row",
    "Script",
    "SourceTree",
    "Stage",
    "Step",
    "StepResult",
    "Trial",
    "Verdict",
    "Watch",
    "code",
    "is_work_path",
]  # fmt: skip
