"""Nothing outlives its trial: no process, cgroup or scratch file."""

import contextlib
import os
import time
from pathlib import Path

import psutil
import pytest

from repro_runners.model import Step
from repro_runners.sandbox import Mount, cgroups
from tests.sandbox.runner import RUN

DAEMON = """
import os, signal, time
if not os.fork():
    os.setsid()
    signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
    if not os.fork():
        open("/out/started", "w").close()
        time.sleep(120)
    os._exit(0)
while not os.path.exists("/out/started"): time.sleep(0.02)
"""


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def is_alive(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_daemon_ends_with_its_step(run, runner):
    mounts = [Mount(runner.open_folder("step"), "/out", writable=True)]
    first, listing = run(DAEMON, (RUN, Step(argv=("python", "-c", "import os; print(*os.listdir('/proc'))"))), mounts)
    assert first.passed
    assert len([name for name in listing.stdout.split() if name.isdigit()]) == 2  # the supervisor and that step


@pytest.mark.parametrize("with_its_warden", [False, True])
def test_a_killed_runner_leaves_no_process_or_scratch(run, runner, with_its_warden):
    out = runner.open_folder(f"killed-{with_its_warden}")
    runner.send(f"{DAEMON}\ntime.sleep(120)", mounts=[Mount(out, "/out", writable=True)])
    eventually((out / "started").exists)
    processes, folders = runner.descendants(), runner.cgroups()
    assert len(processes) >= 4 and bool(folders) == bool(runner.cgroup_home)
    if with_its_warden:
        psutil.Process(runner.process.pid).suspend()
        processes[0].kill()
    runner.stop()
    runner.start()
    eventually(lambda: not any(map(is_alive, processes)))
    if with_its_warden:  # the empty cgroups wait for a later runner's sweep
        eventually(lambda: all(map(is_swept, folders)))
    eventually(lambda: not any(map(Path.exists, folders)))


def is_swept(folder):
    with contextlib.suppress(OSError):
        os.utime(folder, (0, 0))
    cgroups.remove_abandoned(cgroups.home())
    return not folder.exists()
