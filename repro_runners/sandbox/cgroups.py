"""Gives a trial cgroups of its own, below the runner's, so that whatever limits the runner limits its trials too."""

import contextlib
import functools
import os
import re
import time
import uuid
from dataclasses import dataclass
from pathlib import Path

from repro_runners.settings import USUAL_CPU_WEIGHT

PREFIX = "reprobot-trial-"
_LEAF = "runner"
_CONTROLLERS = {"memory", "pids"}
_STALE_SECONDS = 600
_USUAL_CPU_SHARES = 1024  # version 1's unit of weight


@dataclass(frozen=True)
class Cgroup:
    """Its folder for each controller; version 2 has one for all."""

    version: int
    memory: Path
    pids: Path
    cpu: Path | None = None

    @property
    def folders(self) -> list[Path]:
        return sorted({self.memory, self.pids, self.cpu or self.pids})

    @property
    def entrances(self) -> list[Path]:
        """A process joins by writing 0 to each. Version 1's `tasks` spares it the wait for a global lock."""
        return [folder / ("tasks" if self.version == 1 else "cgroup.procs") for folder in self.folders]

    def child(self, with_cpu: bool = False) -> "Cgroup":
        name = f"{PREFIX}{os.getpid()}-{uuid.uuid4().hex[:12]}"
        cpu = self.cpu / name if self.cpu and with_cpu else None
        return Cgroup(self.version, self.memory / name, self.pids / name, cpu)

    def create(self, memory_bytes: int, tasks: int) -> None:
        for folder in self.folders:
            folder.mkdir()
        (self.pids / "pids.max").write_text(str(tasks))
        if self.version == 1:
            limit, swap, swap_bytes = "memory.limit_in_bytes", "memory.memsw.limit_in_bytes", memory_bytes
        else:
            limit, swap, swap_bytes = "memory.max", "memory.swap.max", 0
        (self.memory / limit).write_text(str(memory_bytes))
        if (self.memory / swap).exists():
            (self.memory / swap).write_text(str(swap_bytes))

    def weigh(self, cpu_weight: int) -> None:
        if self.cpu and self.version == 1:
            (self.cpu / "cpu.shares").write_text(str(cpu_weight * _USUAL_CPU_SHARES // USUAL_CPU_WEIGHT))
        elif self.cpu:
            with contextlib.suppress(OSError):  # the kernel refuses the controller beside real-time processes
                (self.cpu.parent / "cgroup.subtree_control").write_text("+cpu")
                (self.cpu / "cpu.weight").write_text(str(cpu_weight))

    def reached(self) -> str | None:
        if _count(self.memory / ("memory.oom_control" if self.version == 1 else "memory.events"), "oom_kill"):
            return "memory"
        return "processes" if _count(self.pids / "pids.events", "max") else None


@functools.cache
def home() -> Cgroup | None:
    """Where this process can make cgroups, if anywhere."""
    for candidate in (parent_in_version_2, parent_in_version_1):
        with contextlib.suppress(OSError, KeyError):
            if found := candidate(own_folders(Path("/proc/self"))):
                _try_out(found)
                remove_abandoned(found)
                return found
    return None


def own_folders(process: Path) -> dict[str, Path]:
    """The process's cgroup by controller. That of version 2 has the empty name."""
    memberships = (line.split(":", 2) for line in (process / "cgroup").read_text().splitlines())
    paths = {name: Path(path) for _, names, path in memberships for name in names.split(",")}
    mounts = re.findall(
        r"^\S+ \S+ \S+ (\S+) (\S+) .* - cgroup(2?) \S+ (\S+)$", (process / "mountinfo").read_text(), re.M
    )
    return {
        name: Path(mount_point, paths[name].relative_to(root))
        for root, mount_point, unified, options in mounts
        for name in ([""] if unified else options.split(","))
        if name in paths and paths[name].is_relative_to(root)
    }


def parent_in_version_1(folders: dict[str, Path]) -> Cgroup:
    cpu = folders.get("cpu")
    return Cgroup(1, folders["memory"], folders["pids"], cpu if cpu and os.access(cpu, os.W_OK) else None)


def parent_in_version_2(folders: dict[str, Path]) -> Cgroup | None:
    own = folders[""]
    top = own.parent if own.name == _LEAF else own
    if not _words(top / "cgroup.controllers") >= _CONTROLLERS:
        return None
    if not _words(top / "cgroup.subtree_control") >= _CONTROLLERS:
        if top == own and not _is_ours(top):
            return None
        # A cgroup that passes controllers on may hold no process itself.
        (top / _LEAF).mkdir(exist_ok=True)
        for pid in _words(top / "cgroup.procs"):
            with contextlib.suppress(ProcessLookupError):
                (top / _LEAF / "cgroup.procs").write_text(pid)
        (top / "cgroup.subtree_control").write_text("+memory +pids")
    return Cgroup(2, top, top, top if "cpu" in _words(top / "cgroup.controllers") else None)


def _is_ours(folder: Path) -> bool:
    """Delegated by systemd, the top of a container, or ours alone. A login shell's cgroup is not ours to rearrange."""
    is_container = not (folder.parent / "cgroup.procs").exists() and (folder / "cgroup.type").exists()
    is_delegated = bool({"user.delegate", "trusted.delegate"} & set(os.listxattr(folder)))
    return is_container or is_delegated or _words(folder / "cgroup.procs") == {str(os.getpid())}


def _try_out(parent: Cgroup) -> None:
    trial = parent.child()
    try:
        trial.create(1 << 30, 1)
    finally:
        for folder in trial.folders:
            with contextlib.suppress(OSError):
                folder.rmdir()


def remove_abandoned(parent: Cgroup) -> None:
    """Removes what was left when a warden was killed too. The kernel refuses to remove a cgroup that is in use."""
    for folder in (folder for top in parent.folders for folder in top.glob(f"{PREFIX}*")):
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > _STALE_SECONDS:
                folder.rmdir()


def _words(file: Path) -> set[str]:
    return set(file.read_text().split())


def _count(file: Path, event: str) -> int:
    with contextlib.suppress(OSError):
        if found := re.search(rf"^{event} (\d+)$", file.read_text(), re.M):
            return int(found[1])
    return 0
