"""Version 2 on ordinary folders laid out like a delegated cgroup. This shows what is written, and no more."""

import os

import pytest

from repro_runners.sandbox import cgroups


@pytest.fixture
def unit(tmp_path):
    (tmp_path / "cgroup.procs").touch()
    folder = tmp_path / "reprobot.service"
    folder.mkdir()
    files = {"controllers": "cpu memory pids", "subtree_control": "", "procs": os.getpid(), "type": "domain"}
    for name, text in files.items():
        (folder / f"cgroup.{name}").write_text(f"{text}\n")
    return folder


def test_a_processs_cgroups_are_found_under_their_mounts(tmp_path):
    (tmp_path / "cgroup").write_text("4:memory:/docker/abc/inner\n3:cpu,pids:/elsewhere\n0::/system.slice/a.service\n")
    (tmp_path / "mountinfo").write_text(
        "30 1 0:26 / /cg/unified rw shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
        "31 1 0:27 /docker/abc /cg/memory rw - cgroup cgroup rw,memory\n"
        "32 1 0:28 /docker/abc /cg/pids rw - cgroup cgroup rw,cpu,pids\n"
    )
    found = {name: str(folder) for name, folder in cgroups.own_folders(tmp_path).items()}
    assert found == {"": "/cg/unified/system.slice/a.service", "memory": "/cg/memory/inner"}


def test_the_runner_steps_aside_and_a_trial_gets_its_limits(unit):
    trial = cgroups.parent_in_version_2({"": unit}).child()
    assert (unit / "runner/cgroup.procs").read_text() == str(os.getpid())
    assert (unit / "cgroup.subtree_control").read_text() == "+memory +pids"
    trial.create(1000, 7)
    (folder,) = trial.folders
    assert (folder.parent, trial.entrances, trial.reached()) == (unit, [folder / "cgroup.procs"], None)
    assert [(folder / name).read_text() for name in ("memory.max", "pids.max")] == ["1000", "7"]
    (folder / "memory.events").write_text("max 4\noom 1\noom_kill 1\n")
    assert trial.reached() == "memory"


def test_a_second_runner_of_the_service_uses_the_same_top(unit):
    (unit / "cgroup.subtree_control").write_text("memory pids\n")
    assert cgroups.parent_in_version_2({"": unit / "runner"}).folders == [unit]


@pytest.mark.parametrize(("name", "text"), [("cgroup.procs", "7\n8\n"), ("cgroup.controllers", "cpu pids\n")])
def test_a_cgroup_that_is_shared_or_lacks_a_controller_is_left_alone(unit, name, text):
    (unit / name).write_text(text)
    assert cgroups.parent_in_version_2({"": unit}) is None
    assert not (unit / "runner").exists()


def test_only_old_cgroups_of_ours_are_swept(unit):
    old, new, foreign = (unit / name for name in (f"{cgroups.PREFIX}old", f"{cgroups.PREFIX}new", "other"))
    for folder in (old, new, foreign):
        folder.mkdir()
    for folder in (old, foreign):
        os.utime(folder, (0, 0))
    cgroups.remove_abandoned(cgroups.Cgroup(2, unit, unit))
    assert [folder.exists() for folder in (old, new, foreign)] == [False, True, True]


@pytest.mark.parametrize(("controllers", "weights"), [("cpu memory pids", ["5"]), ("memory pids", [])])
def test_a_trial_is_weighed_if_the_cpu_controller_is_delegated(unit, controllers, weights):
    (unit / "cgroup.controllers").write_text(controllers)
    trial = cgroups.parent_in_version_2({"": unit}).child(with_cpu=True)
    trial.create(1000, 7)
    trial.weigh(5)
    assert [file.read_text() for file in unit.glob("*/cpu.weight")] == weights
    assert ("+cpu" in (unit / "cgroup.subtree_control").read_text()) == bool(weights)
