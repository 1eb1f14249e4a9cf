"""Nothing outlives its trial: no process, cgroup or scratch file."""

import contextlib
import time
from pathlib import Path

import psutil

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
    while not os.path.exists("/out/finish"): time.sleep(0.02)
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


def start_daemon(runner, name, steps=(RUN,)):
    """The folder that it signals through, and the processes and cgroups that the trial has by then."""
    out = runner.open_folder(name)
    runner.send(DAEMON, steps, mounts=[Mount(out, "/out", writable=True)])
    eventually((out / "started").exists)
    processes, folders = runner.descendants(), set()
    for process in processes:
        with contextlib.suppress(OSError):
            folders.update(cgroups.own_folders(Path(f"/proc/{process.pid}")).values())
    folders = [folder for folder in folders if folder.name.startswith(cgroups.PREFIX)]
    assert len(processes) >= 4 and bool(folders) == bool(runner.cgroup_home)
    return out, processes, folders


def test_a_daemon_ends_with_its_step(run, runner):
    out, processes, folders = start_daemon(runner, "step", (RUN, Step(argv=("ls", "/proc"))))
    (out / "finish").touch()
    first, listing = runner.receive()
    assert first.passed
    assert len([name for name in listing.stdout.split() if name.isdigit()]) == 2  # the supervisor and ls
    eventually(lambda: not any(map(is_alive, processes)))
    assert not any(map(Path.exists, folders))


def test_a_killed_runner_leaves_nothing(run, runner):
    _, processes, folders = start_daemon(runner, "killed")
    runner.stop()
    runner.start()
    eventually(lambda: not any(map(is_alive, processes)) and not any(map(Path.exists, folders)))
