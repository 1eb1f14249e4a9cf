"""Measures what the sandbox enforces, with small programs that each go a little over a small limit."""

from repro_runners.environments.pythons import Python
from repro_runners.model import Script, Step, StepResult, Trial
from repro_runners.sandbox import Jail, Limits

_SMALL = Limits(memory_mb=256, disk_mb=4, processes=32)
_HELD = "held"

_MEMORY = f"""
try:
    bytes({2 * _SMALL.memory_mb} << 20)
except MemoryError:
    print({_HELD!r})
"""
_DISK = f"""
import errno, pathlib
try:
    for number in range({2 * _SMALL.disk_mb}):
        pathlib.Path("/dev/shm", str(number)).write_bytes(bytes(1 << 20))
except OSError as error:
    print({_HELD!r} if error.errno == errno.ENOSPC else error)
"""
_PROCESSES = f"""
import os
try:
    for _ in range({2 * _SMALL.processes}):
        if not os.fork():
            os._exit(0)  # it counts until it is waited for
except BlockingIOError:
    print({_HELD!r})
"""
_NETWORK = f"""
routes = open("/proc/net/route").read().splitlines()[1:]
if all(route.split()[0] == "lo" for route in routes):
    print({_HELD!r})
"""
_READ_ONLY = f"""
import os
if all(os.statvfs(path).f_flag & os.ST_RDONLY for path in ("/", "/usr/bin", os.path.dirname(os.__file__))):
    print({_HELD!r})
"""
_PROGRAMS = {
    "memory": _MEMORY,
    "disk": _DISK,
    "processes": _PROCESSES,
    "no network": _NETWORK,
    "read-only files": _READ_ONLY,
}
_COMPILE_C = """
import ctypes, subprocess
open("/tmp/a.c", "w").write("#include <stdlib.h>\\nint size(int n) { return abs(n); }")
subprocess.run(["cc", "-shared", "-fPIC", "-o", "/tmp/a.so", "/tmp/a.c"], check=True)
assert ctypes.CDLL("/tmp/a.so").size(-3) == 3
"""


def enforced(python: Python, limits: Limits = _SMALL) -> dict[str, bool]:
    held = {name: _run(python, program, limits).stdout.strip() == _HELD for name, program in _PROGRAMS.items()}
    return {"time": _run(python, "import time; time.sleep(5)", limits, seconds=0.3).ending == "timeout", **held}


def runs(python: Python) -> bool:
    return _run(python, "pass", Limits()).passed


def compiles_c(python: Python) -> bool:
    return _run(python, _COMPILE_C, Limits()).passed


def _run(python: Python, program: str, limits: Limits, seconds: float = 60) -> StepResult:
    script = Script(files={"check.py": program}, steps=(Step(argv=(python.executable.name, "check.py")),))
    return Jail(str(python.executable), python.mounts, limits).run(Trial(script=script, seconds=seconds)).steps[0]
