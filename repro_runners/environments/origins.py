"""Where a build comes from, if not from the package index. No report chooses a path or a URL."""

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


@dataclass(frozen=True)
class NoWheel:
    """Only dependencies are installed, for source that is older than every wheel."""


Origin = WheelFolder | ReadyEnvironment | NightlyIndex | NoWheel
