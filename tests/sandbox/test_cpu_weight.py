"""A jail with a low weight leaves the cores to others."""

import os

from repro_runners.sandbox import Mount
from tests.sandbox.test_leftovers import eventually

WAIT = """
import time
open("/out/started", "w").close()
time.sleep(120)
"""


def test_every_process_of_a_light_jail_is_nicer_and_in_a_light_cgroup(run, runner):
    out = runner.open_folder("light")
    runner.send(WAIT, mounts=[Mount(out, "/out", writable=True)], limits={"cpu_weight": 5})
    eventually((out / "started").exists)
    niceness = {process.nice() for process in runner.descendants()}
    files = [file for folder in runner.cgroups() for file in (folder / "cpu.shares", folder / "cpu.weight")]
    weights = [int(file.read_text()) for file in files if file.exists()]
    runner.stop()
    runner.start()

    eventually(lambda: not any(file.exists() for file in files))
    assert niceness == {min(19, os.nice(0) + 13)}
    home = runner.cgroup_home
    assert weights == ([{1: 51, 2: 5}[home.version]] if home and home.cpu else [])


def test_a_jail_is_as_nice_as_its_runner_by_default(run, runner):
    expected = 0 if runner.backend == "gvisor" else os.nice(0)  # gVisor keeps a count of its own
    assert int(run("import os; print(os.nice(0))").stdout) == expected
