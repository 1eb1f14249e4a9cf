"""A jail with a low weight leaves the cores to others."""

import os

from repro_runners.sandbox import Mount
from tests.sandbox.test_leftovers import eventually

WAIT = """
import time
open("/out/started", "w").close()
time.sleep(120)
"""


def seen_from_the_host(runner, name, **limits):
    """The nice levels and the cgroup's weight. Inside, gVisor keeps a count of its own."""
    out = runner.open_folder(name)
    runner.send(WAIT, mounts=[Mount(out, "/out", writable=True)], limits=limits)
    eventually((out / "started").exists)
    niceness = {process.nice() for process in runner.descendants()}
    files = [file for folder in runner.cgroups() for file in (folder / "cpu.shares", folder / "cpu.weight")]
    weights = [int(file.read_text()) for file in files if file.exists()]
    runner.stop()
    runner.start()
    eventually(lambda: not any(file.exists() for file in files))
    return niceness, weights


def test_every_process_of_a_light_jail_is_nicer_and_in_a_light_cgroup(run, runner):
    niceness, weights = seen_from_the_host(runner, "light", cpu_weight=5)
    assert niceness == {min(19, os.nice(0) + 13)}
    home = runner.cgroup_home
    assert weights == ([{1: 51, 2: 5}[home.version]] if home and home.cpu else [])


def test_a_jail_is_as_nice_as_its_runner_by_default(run, runner):
    niceness, _ = seen_from_the_host(runner, "usual")
    assert niceness == {os.nice(0)}
