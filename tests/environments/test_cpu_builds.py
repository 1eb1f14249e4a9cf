import math
import socket
from dataclasses import replace

import pytest

from repro_runners import stopping
from repro_runners.environments import Builder, EnvironmentSpec, Unresolvable, cpu_torch
from repro_runners.environments.cpu_builds import wheel_sources
from repro_runners.environments.eviction import prune
from repro_runners.environments.uv import Uv
from repro_runners.errors import IndexUnreachable
from repro_runners.model import Environment, Script, Step, Trial
from repro_runners.scripts.by_hand import install_commands
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains.parts import Distribution
from tests.environments.local_channel import PLACEHOLDER, SERIES, LocalChannel
from tests.environments.local_index import LocalIndex, save_wheel
from tests.environments.test_for_a_gpu import CARD
from tests.environments.toy import TOY, opened, output

TORCH = replace(
    TOY,
    name="torch",
    distribution=Distribution(
        package="torch",
        companions=lambda package, version: ("numpy",),
        optional={name: (name,) for name in ("torchvision", "listed")},
    ),
    runtime=replace(TOY.runtime, warm_up="import torch"),
)
SITE = f"lib/python{SERIES}/site-packages"
DAYS = {"2.0": "2025-02-01", "2.1": "2025-03-01", "2.2": "2025-04-01"}


@pytest.fixture
def cpu_index():
    index = LocalIndex()
    yield index
    index.close()


@pytest.fixture
def channel(tmp_path):
    channel = LocalChannel(tmp_path / "channel")
    channel.publish("python", f"{SERIES}.0", "2024-01-01", files={f"bin/python{SERIES}": "", f"{SITE}/README": ""})
    for version, day in (("1.0", "2025-01-01"), ("1.5", "2025-03-10"), ("2.0", "2025-06-01")):
        channel.publish_module("numpy", version, day)
    channel.publish_module("pytorch", "2.1", "2025-03-15", build="cpu_0", module="torch")
    for version in ("2.1", "2.2"):
        channel.publish_module("pytorch", version, "2025-03-16", build="cuda_0", module="torch")
    return channel


@pytest.fixture
def settings(index, cpu_index, channel, tmp_path, monkeypatch):
    for minor, (version, day) in enumerate(DAYS.items()):
        index.publish("torch", version, day)
        index.publish("torchvision", f"0.{minor}", day, [f"torch=={version}"])
    index.publish("numpy", "1.0", "2025-01-01")
    index.publish("numpy", "2.0", "2025-06-01")
    monkeypatch.setattr(cpu_torch, "INDEX", cpu_index.url)
    monkeypatch.setattr(Uv, "download_python", lambda *_: False)
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    return RunnerSettings(cache_dir=tmp_path / "cache", index_url=index.url, conda_channel=channel.url)


def listed(settings, **options):
    return {str(release.version): str(release.day) for release in Builder(settings).releases(TORCH, **options)}


def spec(settings, version, **fields):
    (release,) = (one for one in Builder(settings).index.releases("torch") if str(one.version) == version)
    return EnvironmentSpec(TORCH, release, **fields)


def packages(settings, version, **fields):
    with opened(settings, version, TORCH, **fields) as built:
        return built.packages


def from_channel(settings, name="env", **fields):
    """With no jail: the made-up channel's Python is an empty file."""
    folder = settings.cache_dir / name
    return Builder(settings)._install(spec(settings, "2.1", **fields), folder).packages, folder / "venv"


def test_only_releases_with_a_cpu_build_are_listed_with_the_indexs_days(settings, tmp_path):
    save_wheel(tmp_path / "wheels", "torch", "2.0+cpu")
    save_wheel(tmp_path / "wheels", "torch", "2.2+cu124")
    save_wheel(tmp_path / "wheels", "torch", "2.2+cpu", tag="cp311-cp311-win_amd64")
    assert listed(settings) == {"2.0": DAYS["2.0"], "2.1": DAYS["2.1"]}


def test_a_release_with_no_cpu_build_is_unresolvable_and_its_cuda_wheel_untouched(settings, index):
    with pytest.raises(Unresolvable, match="no source"), Builder(settings).open(spec(settings, "2.2")):
        pass
    assert not [path for path in index.requests if path.endswith(".whl")]


def test_a_folders_wheel_is_preferred_though_the_report_names_another_python(settings, cpu_index, tmp_path):
    tag = f"cp{SERIES.replace('.', '')}-none-any"
    save_wheel(tmp_path / "wheels", "torch", "2.1+cpu", files={"torch.py": "print('folder')"}, tag=tag)
    cpu_index.publish("torch", "2.1+cpu", "2025-03-01")
    assert output(settings, "2.1", "import torch", toolchain=TORCH, python="3.9") == "folder"


def test_the_cpu_index_gives_torch_and_its_torchvision_and_the_rest_is_dated(settings, cpu_index):
    cpu_index.publish("torch", "2.1+cpu", "2026-01-01", ["dep"])
    cpu_index.publish("torchvision", "0.1+cpu", "2026-01-01", ["torch==2.1"])
    cpu_index.publish("dep", "3.0", "2025-01-01")
    cpu_index.drop_dates()
    found = packages(settings, "2.1", imports=frozenset({"torchvision"}), pins={"numpy": "2.0"})
    assert found == {"torch": "2.1+cpu", "torchvision": "0.1+cpu", "dep": "1.0", "numpy": "2.0"}


def test_a_torchvision_for_cuda_is_left_out(settings, cpu_index):
    cpu_index.publish("torch", "2.1+cpu", "2025-03-01")
    found = packages(settings, "2.1", imports=frozenset({"torchvision", "listed"}))
    assert found == {"torch": "2.1+cpu", "listed": "1.0", "numpy": "1.0"}


def test_an_index_that_hangs_is_waited_for_once(settings, monkeypatch):
    monkeypatch.setattr(wheel_sources, "_ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setattr(cpu_torch, "INDEX", f"http://127.0.0.1:{silent.getsockname()[1]}")
        assert list(listed(settings)) == list(listed(settings)) == ["2.1"]
        silent.setblocking(False)
        silent.accept()[0].close()
        with pytest.raises(BlockingIOError):
            silent.accept()


def test_sources_that_are_all_down_are_no_verdict_and_no_password_is_told(settings, cpu_index):
    cpu_index.login = b"right:one"
    down = settings.model_copy(update={"conda_channel": cpu_index.url.replace("//", "//user:secret@")})
    assert listed(down, max_age=math.inf) == {}
    with pytest.raises(IndexUnreachable, match="REPROBOT_CONDA_CHANNEL") as raised:
        listed(down)
    assert "secret" not in str(raised.value)


def test_a_gpu_gets_the_package_indexs_build(settings, cpu_index):
    cpu_index.publish("torch", "2.1+cpu", "2025-03-01")
    on_cpu, builder = spec(settings, "2.1"), Builder(settings)
    with builder.open(on_cpu) as cpu, builder.open(on_cpu.for_gpu(replace(CARD, cuda=None))) as gpu:
        assert (cpu.packages["torch"], gpu.packages["torch"]) == ("2.1+cpu", "2.1")


def test_the_channel_gives_its_cpu_variant_as_of_the_day_that_it_first_had_it(settings):
    found, prefix = from_channel(settings)
    assert found == {"torch": "2.1", "numpy": "1.5"}
    assert "cpu_0" in (prefix / SITE / "torch.py").read_text()


def test_a_pin_holds_in_the_channel(settings):
    assert from_channel(settings, pins={"numpy": "2.0", "torch": "2.1+cu124"})[0] == {"torch": "2.1", "numpy": "2.0"}
    with pytest.raises(Unresolvable):
        from_channel(settings, "other", pins={"numpy": "9.9"})


def test_the_channel_gives_the_optional_packages_that_it_has(settings, channel):
    channel.publish_module("torchvision", "0.1", "2025-05-01", ["pytorch 2.1.*"], build="cpu_0")
    channel.publish_module("torchvision", "0.2", "2025-03-01", build="cpu_0")
    found, _ = from_channel(settings, imports=frozenset({"torchvision", "listed"}))
    assert (found["torchvision"], "listed" in found) == ("0.1", False)


def test_no_conda_package_runs_on_the_host_and_its_paths_are_the_jails(settings, channel, tmp_path):
    mark = tmp_path / "ran-on-host"
    script = f"#!/bin/sh\ntouch {mark}\n"
    channel.publish("python", f"{SERIES}.1", "2024-01-02", files={f"bin/python{SERIES}": script, "bin/python": script})
    files = {f"bin/.numpy-{when}-link.sh": script for when in ("pre", "post")}
    files |= {f"{SITE}/numpy.pth": f"import os; open({str(mark)!r}, 'w')\n", "where": f"{PLACEHOLDER}/lib"}
    channel.publish_module("numpy", "1.6", "2025-03-11", files=files)
    _, prefix = from_channel(settings)
    assert (prefix / "where").read_text() == "/env/lib"
    assert (prefix / "bin/python").read_text() == script
    assert not mark.exists()


def test_conda_packages_are_shared_mended_and_freed(settings):
    first, second = (from_channel(settings, name)[1] / SITE / "torch.py" for name in ("first", "second"))
    assert first.samefile(second)
    healthy = first.read_text()
    first.write_text(healthy.upper())
    assert (from_channel(settings, "third")[1] / SITE / "torch.py").read_text() == healthy
    prune(settings, idle_seconds=0)
    (kept,) = settings.cache_dir.glob(f"conda/packages/*/{SITE}/torch.py")
    (settings.cache_dir / "third/venv" / SITE / "torch.py").unlink()
    next((settings.cache_dir / "third/venv" / SITE).glob("torch-*/METADATA")).unlink()
    prune(settings, idle_seconds=0)
    assert not kept.exists()


def test_a_cancel_ends_the_wait_for_the_channel(settings):
    class Cancelled(BaseException):
        pass

    def cancel_once_asked():
        try:
            asked.append(silent.accept()[0])
        except BlockingIOError:
            return
        raise Cancelled

    asked = []
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.setblocking(False)
        hanging = settings.model_copy(update={"conda_channel": f"http://127.0.0.1:{silent.getsockname()[1]}/channel"})
        with pytest.raises(Cancelled), stopping.stoppable_by(cancel_once_asked):
            listed(hanging)
    with asked[0] as connection, connection.makefile("rb") as request:
        connection.settimeout(5)
        request.read()  # it ends only once rattler has
    assert list(listed(settings)) == ["2.1"]


@pytest.mark.parametrize("version", ["2.5.1", "2.5.1+cpu"])
def test_the_commands_by_hand_install_the_cpu_build(version):
    found = {"numpy": "2.1.0", "torch": version, "torchvision": "0.20.1"}
    environment = Environment(toolchain="torch", version="2.5.1", python="3.11.7", packages=found, device="cpu")
    assert install_commands(environment, "torch").splitlines()[1:] == [
        "uv pip install --no-deps numpy==2.1.0",
        "uv pip install torch==2.5.1 torchvision --index-url https://download.pytorch.org/whl/cpu",
    ]
    assert "--index-url" not in install_commands(environment.model_copy(update={"device": "gpu"}), "torch")


@pytest.mark.slow
def test_conda_forges_build_compiles_and_vectorizes_in_the_jail(cpu_index):
    real = replace(TORCH, distribution=replace(TORCH.distribution, companions=lambda *_: ("numpy", "setuptools")))
    script = """\
import torch
from torch._inductor.utils import run_and_get_code
result, (code,) = run_and_get_code(torch.compile(lambda x: x.sin() + 1), torch.zeros(64))
print(result.sum().item(), "Vectorized<float>" in code)
"""
    trial = Trial(script=Script(files={"t.py": script}, steps=(Step(argv=("python", "t.py")),)), seconds=300)
    with opened(RunnerSettings(torch_source=cpu_index.url), "2.7.1", real) as built:
        (result,) = built.jail.run(trial).steps
    assert (built.packages["torch"], result.passed, result.stdout) == ("2.7.1", True, "64.0 True\n"), result.stderr
