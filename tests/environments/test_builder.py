import multiprocessing
from dataclasses import replace

import pytest

from repro_runners.environments import Builder, EnvironmentSpec, Unresolvable
from repro_runners.environments.uv import Uv
from repro_runners.errors import IndexUnreachable
from repro_runners.settings import RunnerSettings
from tests.environments.toy import TOY, run


def build(url, folder, script="import toy", extra="", **fields):
    builder = Builder(RunnerSettings(cache_dir=folder, index_url=url, extra_packages=extra))
    with builder.open(replace(EnvironmentSpec(TOY, builder.index.releases("toy")[-1]), **fields)) as built:
        return built.packages, run(built, script)


def test_dependencies_are_those_of_the_releases_day(index, tmp_path):
    packages, result = build(index.url, tmp_path, "import dep\nprint(dep.version)")
    assert (packages, result.stdout) == ({"dep": "1.0", "toy": "1.0"}, "1.0\n")


def test_a_reporters_pin_may_be_later_and_adds_no_package(index, tmp_path):
    packages, _ = build(index.url, tmp_path, pins={"dep": "2.0", "unlisted": "1.0"})
    assert packages == {"dep": "2.0", "toy": "1.0"}


def test_an_import_installs_only_what_is_listed(index, tmp_path):
    imports = frozenset({"listed", "unlisted"})
    assert set(build(index.url, tmp_path, imports=imports)[0]) == {"dep", "toy", "listed"}
    assert "unlisted" in build(index.url, tmp_path, extra="unlisted", imports=imports)[0]


def test_a_built_environment_needs_no_network(index, tmp_path):
    build(index.url, tmp_path)
    index.requests.clear()
    assert build(index.url, tmp_path)[1].passed
    assert index.requests == []


def test_no_package_code_runs_on_the_host_yet_bytecode_is_compiled(index, tmp_path):
    mark = tmp_path / "ran-on-host"
    hook = f"import os; os.path.isdir({str(tmp_path)!r}) and open({str(mark)!r}, 'w'); print('hook ran')\n"
    index.publish("toy", "1.1", "2025-03-02", files={"toy.pth": hook})
    _, result = build(index.url, tmp_path / "cache", "import os, toy\nprint(os.path.exists(toy.__cached__))")
    assert "hook ran\n" in result.stdout and result.stdout.endswith("True\n")
    assert not mark.exists()


def test_uv_takes_no_setting_from_our_environment(index, tmp_path, monkeypatch):
    monkeypatch.setenv("UV_OFFLINE", "1")
    assert build(index.url, tmp_path)[1].passed


def test_a_source_distribution_is_never_built(index, tmp_path, monkeypatch):
    monkeypatch.setattr(Uv, "download_python", lambda *_: False)
    index.publish_source("native", "1.0", "2025-01-01")
    index.publish("toy", "1.1", "2025-03-02", ["native"])
    with pytest.raises(Unresolvable):
        build(index.url, tmp_path)
    assert not [path for path in index.requests if path.endswith(".tar.gz")]


def test_two_processes_share_one_build(index, tmp_path):
    with multiprocessing.get_context("spawn").Pool(2) as pool:
        results = pool.starmap(build, [(index.url, tmp_path)] * 2)
    assert [result.passed for _, result in results] == [True, True]
    assert len(list(tmp_path.glob("environments/*/manifest.json"))) == 1


def test_a_build_that_was_cut_short_is_made_again(index, tmp_path):
    build(index.url, tmp_path)
    for pattern in ("manifest.json", "venv/lib/*/site-packages/toy.py"):
        next(tmp_path.glob(f"environments/*/{pattern}")).unlink()
    assert build(index.url, tmp_path)[1].passed


def test_an_index_that_is_down_is_no_verdict(index, tmp_path):
    index.close()
    with pytest.raises(IndexUnreachable, match="REPROBOT_INDEX_URL"):
        build(index.url, tmp_path)
