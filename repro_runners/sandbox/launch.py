"""Starts a command in a jail of either back end, under a guard, and sees that nothing of it remains."""

import contextlib
import fcntl
import math
import os
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import psutil

from repro_runners.errors import SandboxUnavailable
from repro_runners.settings import USUAL_CPU_WEIGHT, Backend

from . import bubblewrap, cgroups, gvisor, seccomp
from .guards import CgroupGuard, Guard, Watchdog
from .limits import MB, Limits, Mount

_WARDEN = Path(__file__).with_name("warden.sh")
_WEIGHT_PER_NICE_LEVEL = 1.25


@dataclass(frozen=True)
class Running:
    output: IO[bytes]
    guard: Guard


@contextlib.contextmanager
def launch(
    backend: Backend, command: Sequence[str], mounts: Sequence[Mount], limits: Limits, stdin: IO[bytes]
) -> Iterator[Running]:
    bubblewrap.tool("bwrap")  # the likeliest thing to be missing is named first
    policy = gvisor.configuration(command, limits) if backend == "gvisor" else seccomp.program()
    with _readable(policy) as rules:
        if backend == "gvisor":
            jail = gvisor.confine(mounts, limits, rules)
            memory_bytes, tasks = (limits.memory_mb + gvisor.OWN_MEMORY_MB) * MB, gvisor.host_tasks(limits)
        else:
            jail = bubblewrap.confine(command, mounts, limits, rules)
            memory_bytes, tasks = limits.memory_mb * MB, limits.processes
        cgroup = home.child(with_cpu=limits.cpu_weight < USUAL_CPU_WEIGHT) if (home := cgroups.home()) else None
        warden = subprocess.Popen(
            ["/bin/sh", _WARDEN, *(cgroup.entrances if cgroup else ()), "--", bubblewrap.tool("setsid"), *jail],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stdin, pass_fds=[rules], bufsize=0,
            env={"PATH": bubblewrap.SYSTEM_PATH}, cwd="/", start_new_session=True,
        )  # fmt: skip
    with warden:
        assert warden.stdin is not None and warden.stdout is not None
        # The warden is there before the cgroup is, so at no moment would the runner's death leave one behind.
        try:
            if cgroup:
                cgroup.create(memory_bytes, tasks)
                cgroup.weigh(limits.cpu_weight)
        except OSError as error:
            raise SandboxUnavailable(f"The sandbox cannot make its cgroup ({error}). Restart reprobot.") from error
        guard = CgroupGuard(cgroup) if cgroup else Watchdog(psutil.Process(warden.pid), memory_bytes, tasks)
        _make_nicer(warden.pid, limits.cpu_weight)
        warden.stdin.write(b"start\n")
        try:
            yield Running(warden.stdout, guard)
        finally:
            with contextlib.suppress(BrokenPipeError):
                warden.stdin.write(b"stop\n")  # closing would not do if a fork of ours held the pipe too


def _make_nicer(pid: int, cpu_weight: int) -> None:
    """For want of a cgroup. It has no effect where the kernel groups processes by session."""
    if levels := round(math.log(USUAL_CPU_WEIGHT / cpu_weight, _WEIGHT_PER_NICE_LEVEL)):
        os.setpriority(os.PRIO_PROCESS, pid, os.getpriority(os.PRIO_PROCESS, pid) + levels)


@contextlib.contextmanager
def _readable(content: bytes) -> Iterator[int]:
    """A descriptor to read it from, above those that the warden's shell uses."""
    with open(os.memfd_create("rules"), "wb+") as file:
        file.write(content)
        file.seek(0)
        descriptor = fcntl.fcntl(file, fcntl.F_DUPFD_CLOEXEC, 20)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
