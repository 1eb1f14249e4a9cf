"""Finds this machine's NVIDIA GPUs, and lends one to an investigation."""

import contextlib
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from repro_runners.files.locks import locked
from repro_runners.settings import SandboxSettings

from .limits import Mount

_CONTROL = ("/dev/nvidiactl", "/dev/nvidia-uvm", "/dev/nvidia-uvm-tools")
_MODULES = ("/sys/module/nvidia", "/sys/module/nvidia_uvm")
_DRIVER_LIBRARY = re.compile(
    r"^\s*(lib(?:cuda|nvidia-(?:ml|ptxjitcompiler|nvvm|gpucomp))\.so[\d.]*) .* => (/\S+)$", re.M
)
DRIVER_FOLDER = "/driver"


@dataclass(frozen=True)
class Gpu:
    name: str
    architecture: int
    uuid: str
    minor: int
    """The number of its device file, which need not be its index."""

    @property
    def mounts(self) -> list[Mount]:
        """Its own device file and no other card's, and the driver wherever the host keeps it."""
        devices = [Mount(Path(name), name, device=True) for name in (f"/dev/nvidia{self.minor}", *_CONTROL)]
        modules = [Mount(Path(name), name) for name in _MODULES]
        listed = _DRIVER_LIBRARY.findall(_output("/sbin/ldconfig", "-p"))
        libraries = {name: Mount(Path(path).resolve(), f"{DRIVER_FOLDER}/{name}") for name, path in reversed(listed)}
        return [mount for mount in (*devices, *modules, *libraries.values()) if mount.source.exists()]


def find_gpus() -> list[Gpu]:
    """Those that a jail can use: none under gVisor, since a script must never get a weaker sandbox by asking."""
    tool = shutil.which("nvidia-smi")
    if tool is None or SandboxSettings().sandbox == "gvisor":
        return []
    rows = _output(tool, "--query-gpu=uuid,compute_cap,name", "--format=csv,noheader")
    gpus = []
    for uuid, major, minor, name in re.findall(r"^(GPU-[\w-]+), (\d+)\.(\d), (.+)$", rows, re.M):
        if number := re.search(r"Minor Number\s*: (\d+)", _output(tool, "-q", "-i", uuid)):
            gpus.append(Gpu(name, int(major + minor), uuid, int(number[1])))
    return gpus


@contextlib.contextmanager
def borrow(gpus: Sequence[Gpu], architecture: int | None, locks: Path) -> Iterator[Gpu]:
    """A card that no other investigation has, of that architecture if there is one. Waits if all are taken."""
    fitting = [gpu for gpu in gpus if gpu.architecture == architecture] or gpus
    locks.mkdir(parents=True, exist_ok=True)
    for gpu, waits in [*((gpu, False) for gpu in fitting), (fitting[0], True)]:
        with contextlib.ExitStack() as stack:
            try:
                stack.enter_context(locked(locks / f"{gpu.uuid}.lock", wait=waits))
            except BlockingIOError:
                continue
            yield gpu
            return


def _output(*command: str) -> str:
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=30).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
