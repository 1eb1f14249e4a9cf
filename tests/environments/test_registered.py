import datetime
import os
import subprocess
import sys
import zipfile
from dataclasses import replace

import pytest
from packaging.version import Version

from repro_runners.environments import Builder, Unresolvable, recipe_for
from repro_runners.environments.eviction import prune
from repro_runners.environments.uv import Uv
from repro_runners.errors import RunnerError
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS
from tests.environments.local_index import LocalIndex, save_wheel
from tests.environments.toy import TOY, opened, output, run

BUILD = '[[build]]\ntoolchain = "toy"\nversion = "0.5"\ndate = 2025-02-01\n'
WHEELS = BUILD + 'wheels = "wheels"\n'
READY = BUILD + 'environment = "ready"\n'
NIGHTLY = '[[nightly]]\ntoolchain = "toy"\n'


@pytest.fixture
def register(index, tmp_path, monkeypatch):
    monkeypatch.setitem(TOOLCHAINS, "toy", TOY)
    monkeypatch.setattr(Uv, "download_python", lambda *_: False)

    def register(text):
        (tmp_path / "builds.toml").write_text(text)
        return RunnerSettings(cache_dir=tmp_path / "cache", index_url=index.url, builds_file=tmp_path / "builds.toml")

    return register


@pytest.fixture
def nightly_index():
    index = LocalIndex()
    yield index
    index.close()


@pytest.fixture
def ready(tmp_path):
    """The site-packages of an environment that leaves a mark if its Python or its hook runs on the host."""
    venv, mark = tmp_path / "ready", tmp_path / "ran-on-host"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", venv], check=True, umask=0o022)
    (site,) = venv.glob("lib/*/site-packages")
    hook = f"import os; os.path.isdir({str(tmp_path)!r}) and open({str(mark)!r}, 'w')\n"
    for name, version in (("toy", "0.5.dev0"), ("dep", "0.1")):
        with zipfile.ZipFile(save_wheel(tmp_path / "made", name, version, files={"hook.pth": hook})) as wheel:
            wheel.extractall(site)
    yield site
    assert not mark.exists()


def listed(settings, toolchain=TOY):
    return [(str(release.version), release.nightly) for release in Builder(settings).releases(toolchain)]


def an_hour_passes(settings):
    for saved in settings.cache_dir.glob("index/nightly-*"):
        os.utime(saved, (0, 0))


def test_a_folder_of_wheels_is_a_release_with_the_dependencies_of_its_day(register, tmp_path):
    save_wheel(tmp_path / "my wheels", "toy", "0.5+g1a2b", ["dep", "private"])
    save_wheel(tmp_path / "my wheels", "private", "7.0")
    settings = register(BUILD + 'wheels = "my wheels"')
    assert Builder(settings).releases(TOY)[0].day == datetime.date(2025, 2, 1)
    newer = replace(TOY.distribution, oldest=Version("1"))
    assert listed(settings, replace(TOY, distribution=newer)) == [("0.5", False), ("1.0", False)]
    assert listed(settings, replace(TOY, name="other")) == [("1.0", False)]
    for _ in ("built", "built again after eviction"):
        with opened(settings, "0.5") as built:
            assert built.packages == {"dep": "1.0", "private": "7.0", "toy": "0.5+g1a2b"}
            assert run(built, "import dep, private, toy").passed
        assert prune(settings, idle_seconds=0)


def test_a_registered_wheel_beats_the_indexs_and_may_be_replaced_in_place(register, tmp_path):
    settings = register(WHEELS.replace("0.5", "1.0"))
    for text in ("ours", "ours, mended"):
        save_wheel(tmp_path / "wheels", "toy", "1.0", files={"toy.py": f"version = {text!r}"})
        assert output(settings, "1.0") == text


def test_a_wheel_for_another_machine_is_unresolvable(register, tmp_path):
    save_wheel(tmp_path / "wheels", "toy", "0.5", tag="cp311-cp311-win_amd64")
    with pytest.raises(Unresolvable, match="for a Python here"):
        output(register(WHEELS), "0.5")


def test_a_reports_pin_cannot_reach_a_registered_source(register, tmp_path):
    save_wheel(tmp_path / "wheels", "toy", "0.5")
    save_wheel(tmp_path / "wheels", "dep", "9.0")
    with pytest.raises(Unresolvable):
        output(register(WHEELS), "1.0", pins={"dep": "9.0"})


def test_a_ready_environment_is_read_only_and_outlives_pruning(register, ready, tmp_path):
    ready.chmod(0o777)
    before, settings = sorted((tmp_path / "ready").rglob("*")), register(READY)
    with opened(settings, "0.5") as built:
        assert (built.packages, built.warm_up_failure) == ({"dep": "0.1", "toy": "0.5.dev0"}, None)
        result = run(built, "import toy; print(toy.version); open(toy.__file__ + '.new', 'w')")
    assert result.stdout == "0.5.dev0\n" and "Read-only file system" in result.stderr
    assert prune(settings, idle_seconds=0)
    assert sorted((tmp_path / "ready").rglob("*")) == before


def test_a_ready_environments_python_version_is_measured(register, ready, tmp_path):
    config = tmp_path / "ready" / "pyvenv.cfg"
    home = next(line for line in config.read_text().splitlines() if line.startswith("home"))
    config.write_text(f"{home}\nversion_info = 3.{sys.version_info.minor}\n")
    with opened(register(READY), "0.5") as built:
        assert built.python == sys.version.split()[0]


def test_a_ready_environment_takes_only_the_pins_that_it_has(register, ready):
    assert output(register(READY), "0.5", pins={"dep": "0.1", "absent": "1.0"}) == "0.5.dev0"
    with pytest.raises(Unresolvable):
        output(register(READY), "0.5", pins={"dep": "2.0"})


def test_an_editable_install_is_refused(register, ready):
    (ready / "toy-0.5.dev0.dist-info" / "direct_url.json").write_text('{"dir_info": {"editable": true}}')
    with pytest.raises(RunnerError, match="toy as an editable install"):
        listed(register(READY))


def test_a_nightly_folder_offers_its_newest_wheel(register, tmp_path):
    settings = register(NIGHTLY + 'wheels = "wheels"')
    assert listed(settings) == [("1.0", False)]
    for version in ("1.1.dev9", "1.1.dev10"):
        save_wheel(tmp_path / "wheels", "toy", version, ["dep"])
        assert listed(settings) == [("1.0", False), (version, True)]
        assert output(settings, version, "import dep, toy; print(toy.version, dep.version)") == f"{version} 2.0"


def test_a_nightly_index_is_asked_again_each_hour(register, nightly_index):
    settings = register(NIGHTLY + f'index = "{nightly_index.url}"')
    nightly_index.publish("toy", "1.1.dev1", "2025-07-01", ["dep"])
    assert listed(settings) == [("1.0", False), ("1.1.dev1", True)]
    nightly_index.publish("toy", "1.1.dev2", "2025-07-02", ["dep"])
    nightly_index.drop_dates()
    assert listed(settings)[-1] == ("1.1.dev1", True)
    an_hour_passes(settings)
    assert output(settings, "1.1.dev2", "import dep, toy; print(toy.version, dep.version)") == "1.1.dev2 2.0"
    nightly_index.pages.clear()
    an_hour_passes(settings)
    assert output(settings, "1.1.dev2") == "1.1.dev2"


def test_a_nightly_may_have_a_releases_version(register, tmp_path):
    os.utime(save_wheel(tmp_path / "wheels", "toy", "1.0"), (1740830400,) * 2)  # the release's own day
    released, nightly = Builder(register(NIGHTLY + 'wheels = "wheels"')).releases(TOY)
    assert released.day == nightly.day and released < nightly and len({released, nightly}) == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[[build", "is not TOML"),
        (WHEELS.replace("[[build]]", "[build]"), "must be written as [[build]]"),
        (WHEELS.replace("date", "day"), "build #1 day: is not a known key"),
        (WHEELS.replace("date = 2025-02-01", ""), "build #1 date: is missing"),
        (WHEELS.replace("2025-02-01", "0"), "must be a day"),
        (WHEELS.replace('"0.5"', "0.5"), "version: must be in quotes"),
        (WHEELS.replace("0.5", "main"), "must be a version"),
        (WHEELS.replace("toy", "gcc"), "toolchain: must be one of"),
        (BUILD, "needs either `wheels` or `environment`"),
        (WHEELS + WHEELS, "toy 0.5 is registered twice"),
        (WHEELS, "has no wheel of toy 0.5 (it has toy 0.4)"),
        (BUILD + 'wheels = "absent"', "is not a folder"),
        (BUILD + 'environment = "wheels"', "has no readable pyvenv.cfg"),
        (BUILD + 'environment = "cache/environments/mine"', "is inside the cache"),
        (NIGHTLY, "needs either `wheels` or `index`"),
        (NIGHTLY + 'index = "wheels"', "must be an http or https URL"),
    ],
)
def test_a_mistake_in_the_file_is_one_line(register, tmp_path, text, said):
    save_wheel(tmp_path / "wheels", "toy", "0.4")
    with pytest.raises(RunnerError) as raised:
        listed(register(text))
    (line,) = str(raised.value).splitlines()
    assert line.startswith("REPROBOT_BUILDS_FILE: ") and said in line


def test_a_build_command_is_read_as_an_editor_on_windows_saves_it(tmp_path):
    (tmp_path / "builds.toml").write_text(
        '# café\r\n[[native]]\r\ntoolchain = "TVM"\r\ncommand = "make"\r\n', "utf-8-sig"
    )
    assert recipe_for("tvm", RunnerSettings(builds_file=tmp_path / "builds.toml")).command == "make"
