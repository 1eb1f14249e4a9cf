"""The unit of work that the bot hands to a runner, and what comes back."""

from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from .base import Frozen
from .findings import Findings
from .repro import Repro


class Job(Frozen):
    kind: Literal["diagnose"] = "diagnose"
    repro: Repro
    seconds: PositiveFloat = 600
    """The time for trials. When it or `runs` is spent, the job reports what it has."""
    runs: PositiveInt = 200


class Outcome(Frozen):
    findings: Findings
    needs: Literal["gpu"] | None = None
    """What another runner would need to get further."""
