"""The folders of built environments, and the locks that keep use, building and removal apart.

A user holds NAME.use shared from before it looks at the folder until it is done. A builder also holds NAME.lock.
A remover needs both alone, and never waits for them.
"""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from repro_runners.files import seals
from repro_runners.files.locks import locked
from repro_runners.files.trees import remove_tree

from .manifest import FILE_NAME, Manifest, read_manifest

_USE, _BUILD = ".use", ".lock"


@dataclass(frozen=True)
class Slot:
    """The place of one environment, built or not."""

    folder: Path

    @property
    def manifest(self) -> Manifest | None:
        return read_manifest(self.folder)

    @property
    def last_used(self) -> float:
        """Zero if it is unfinished."""
        for name in (seals.FILE_NAME, FILE_NAME):  # earlier releases sealed nothing, and marked the manifest
            with contextlib.suppress(OSError):
                return (self.folder / name).stat().st_mtime
        return 0

    @property
    def in_use(self) -> bool:
        try:
            with locked(self._lock(_USE), wait=False):
                return False
        except BlockingIOError:
            return True

    @contextlib.contextmanager
    def using(self) -> Iterator[None]:
        with locked(self._lock(_USE), shared=True):
            self._mark_used()
            try:
                yield
            finally:
                self._mark_used()

    def building(self) -> contextlib.AbstractContextManager[None]:
        return locked(self._lock(_BUILD))

    def rewriting(self) -> contextlib.AbstractContextManager[None]:
        """Raises BlockingIOError while anyone uses it."""
        return locked(self._lock(_USE), wait=False)

    def remove(self, last_used: float) -> bool:
        """Unless it is in use, or has been since `last_used`."""
        try:
            with locked(self._lock(_USE), wait=False), locked(self._lock(_BUILD), wait=False):
                if self.last_used > last_used:
                    return False
                (self.folder / FILE_NAME).unlink(missing_ok=True)  # first, in case we are killed
                remove_tree(self.folder)
                self._lock(_BUILD).unlink()
                self._lock(_USE).unlink()
        except BlockingIOError:
            return False
        return True

    def _mark_used(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.utime(self.folder / seals.FILE_NAME)

    def _lock(self, suffix: str) -> Path:
        return Path(f"{self.folder}{suffix}")


def slots(root: Path) -> list[Slot]:
    """Least recently used first. A build that failed leaves a slot with nothing but its locks."""
    entries = (path for path in root.glob("*") if path.suffix in (_USE, _BUILD) or path.is_dir())
    names = {path.name.removesuffix(_USE).removesuffix(_BUILD) for path in entries}
    return sorted((Slot(root / name) for name in sorted(names)), key=lambda slot: slot.last_used)
