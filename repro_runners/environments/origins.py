"""Where a registered build comes from. Only the operator's file makes these, never a report."""

from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True)
class WheelFolder:
    path: Path


@dataclass(frozen=True)
class ReadyEnvironment:
    path: Path


@dataclass(frozen=True)
class NightlyIndex:
    url: str = field(repr=False)
    """It may hold a password."""


Origin = WheelFolder | ReadyEnvironment | NightlyIndex
