"""Holds all of a trial's processes together to its memory and process limits, by a cgroup or else by watching them."""

import contextlib
import os
from dataclasses import dataclass
from typing import Protocol

import psutil

from .cgroups import Cgroup

_LAUNCHERS = 8  # bubblewrap's own processes, which RLIMIT_NPROC inside the jail does not count


class Guard(Protocol):
    def reached(self) -> str | None:
        """The limit that the trial has run into so far, if any."""

    def overrun(self) -> str | None:
        """The limit for which the trial must be ended now, if any. Asked several times a second."""


@dataclass
class CgroupGuard:
    cgroup: Cgroup

    def reached(self) -> str | None:
        return self.cgroup.reached()

    def overrun(self) -> str | None:
        return None


@dataclass
class Watchdog:
    """A trial can overshoot between two looks, and the kernel's own memory goes uncounted."""

    root: psutil.Process
    memory_bytes: int
    tasks: int
    _crowded: bool = False

    def reached(self) -> str | None:
        return "processes" if self._crowded else None

    def overrun(self) -> str | None:
        tree = self.root.children(recursive=True)
        tasks = resident = 0
        memory_files: dict[int, int] = {}
        for process in tree:
            with contextlib.suppress(psutil.Error):
                tasks += process.num_threads()
                resident += process.memory_info().rss
            memory_files.update(_memory_files(process.pid))
        self._crowded |= tasks >= self.tasks
        if tasks > self.tasks + _LAUNCHERS:
            return "processes"
        if sum(memory_files.values()) > self.memory_bytes:
            return "memory"
        # Forks share most pages. Counting each page once is slow, so it waits until it could matter.
        return "memory" if resident > self.memory_bytes and sum(map(_own_share, tree)) > self.memory_bytes else None


def _own_share(process: psutil.Process) -> int:
    with contextlib.suppress(psutil.NoSuchProcess):
        try:
            return process.memory_full_info().pss
        except psutil.AccessDenied:
            return process.memory_info().rss
    return 0


def _memory_files(pid: int) -> dict[int, int]:
    """Sizes by inode. Such a file need not be mapped, and gVisor keeps all of a jail's memory in one."""
    sizes = {}
    with contextlib.suppress(OSError), os.scandir(f"/proc/{pid}/fd") as links:
        for link in links:
            if os.readlink(link).startswith("/memfd:"):
                sizes[link.stat().st_ino] = link.stat().st_blocks * 512
    return sizes
