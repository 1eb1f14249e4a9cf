"""Measures the cache. Environments share files by hard links, so each inode counts once."""

import contextlib
import os
import stat
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from repro_runners.settings import RunnerSettings

_BLOCK = 512


class DiskUse:
    def __init__(self, settings: RunnerSettings) -> None:
        self._sizes: dict[int, int] = {}
        self._inodes: dict[Path, list[int]] = {}
        for part in settings.cache_dir.glob("*"):
            if part == settings.environments_dir:
                self._inodes = {folder: self._measure(folder) for folder in part.glob("*")}
            else:
                self._measure(part)
        self._holders = Counter(inode for inodes in self._inodes.values() for inode in inodes)
        self.total = sum(self._sizes.values())

    def size(self, environment: Path) -> int:
        return sum(self._sizes[inode] for inode in self._inodes.get(environment, ()))

    def unshared(self, environment: Path) -> int:
        """What removing it frees, once the downloads that only it needs are gone too."""
        return sum(self._sizes[inode] for inode in self._inodes.get(environment, ()) if self._holders[inode] == 1)

    def forget(self, environment: Path) -> None:
        self.total -= self.unshared(environment)
        self._holders.subtract(self._inodes.pop(environment, ()))

    def _measure(self, path: Path) -> list[int]:
        sizes = {status.st_ino: bytes_on_disk(status) for status in statuses(path)}
        self._sizes.update(sizes)
        return list(sizes)


def bytes_on_disk(status: os.stat_result) -> int:
    return status.st_blocks * _BLOCK


def is_linked(download: Path) -> bool:
    return any(stat.S_ISREG(status.st_mode) and status.st_nlink > 1 for status in statuses(download))


def statuses(top: Path) -> Iterator[os.stat_result]:
    """Of `top` and all below it. Links are not followed, and what another process removes meanwhile is skipped."""
    with contextlib.suppress(OSError):
        yield top.lstat()
    pending = [] if top.is_symlink() else [str(top)]
    while pending:
        with contextlib.suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                try:
                    yield entry.stat(follow_symlinks=False)
                except OSError:
                    continue
