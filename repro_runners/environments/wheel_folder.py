"""Reads a folder of wheels by their file names."""

import contextlib
import datetime
from dataclasses import dataclass
from pathlib import Path

from packaging.tags import Tag, compatible_tags, cpython_tags
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from .pythons import Python


@dataclass(frozen=True)
class Wheel:
    path: Path
    package: str
    version: Version
    tags: frozenset[Tag]
    size: int
    modified: float

    @property
    def day(self) -> datetime.date:
        return datetime.datetime.fromtimestamp(self.modified, datetime.UTC).date()

    def is_of(self, version: Version) -> bool:
        """A build from source often adds its commit, as in 1.0+g1a2b3c."""
        return version in (self.version, Version(self.version.public))

    def fits(self, python: Python) -> bool:
        series, interpreter = (3, python.minor), f"cp3{python.minor}"
        return not self.tags.isdisjoint([*cpython_tags(series, [interpreter]), *compatible_tags(series, interpreter)])


def wheels_in(folder: Path) -> list[Wheel]:
    """Oldest first."""
    wheels = []
    for path in sorted(folder.glob("*.whl")):
        with contextlib.suppress(InvalidWheelFilename, FileNotFoundError):
            package, version, _, tags = parse_wheel_filename(path.name)
            status = path.stat()
            wheels.append(Wheel(path, package, version, tags, status.st_size, status.st_mtime))
    return sorted(wheels, key=lambda wheel: (Version(wheel.version.public), wheel.modified))
