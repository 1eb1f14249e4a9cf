"""The package as users install it: outside the checkout, with pip, and with none of the development tools."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from uv import find_uv_bin

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
PACKAGES = ("bot", "repro_runners", "reprobot")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that a file missing from either shows."""
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([find_uv_bin(), "build", "--quiet", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_has_every_file_of_the_packages_and_the_licence(wheel):
    tracked = subprocess.check_output(["git", "ls-files", *PACKAGES], cwd=ROOT, text=True).splitlines()
    assert {".j2", ".c", ".py"} <= {Path(name).suffix for name in tracked}
    metadata = "-".join(wheel.name.split("-")[:2]) + ".dist-info"
    with zipfile.ZipFile(wheel) as archive:
        assert {*tracked, f"{metadata}/licenses/LICENSE"} <= set(archive.namelist())
        assert b"License-Expression: Apache-2.0" in archive.read(f"{metadata}/METADATA")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_triages_the_example(source, request, tmp_path):
    requirement = request.getfixturevalue("wheel") if source == "wheel" else f"git+{ROOT.as_uri()}"
    outside = {"cwd": tmp_path, "env": {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}}
    subprocess.run([sys.executable, "-m", "venv", "venv"], check=True, **outside)
    subprocess.run(["venv/bin/pip", "install", "--quiet", requirement], check=True, **outside)

    example = (ROOT / "examples/dump-flag-changes-ir.md").read_bytes()
    triage = ["venv/bin/reprobot", "triage", "-", "--format", "json"]
    findings = json.loads(subprocess.check_output(triage, input=example, **outside))
    assert (findings["verdict"], findings["causes"][0]["kind"]) == ("reproduced", "flag-changes-ir")
    assert "NUMBA_DUMP_LLVM=1" in findings["comment"]
