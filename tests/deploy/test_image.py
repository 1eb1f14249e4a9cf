import json
import os
import shutil
import subprocess
import sys

import pytest
from uv import find_uv_bin

from tests.deploy.dockerfile_tree import Image, copy_context
from tests.deploy.programs import ROOT, need


def test_what_dockerignore_lets_through_builds_a_package_that_imports(tmp_path):
    copy_context(tmp_path / "context")
    install = ["pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", "site", "./context"]
    subprocess.run([find_uv_bin(), *install], cwd=tmp_path, check=True)
    where = "import bot.cli, repro_runners, reprobot; print(bot.__file__, repro_runners.__file__, reprobot.__file__)"
    found = subprocess.check_output([sys.executable, "-c", where], cwd=tmp_path / "site", text=True).split()
    assert found == [str(tmp_path / "site" / name / "__init__.py") for name in ("bot", "repro_runners", "reprobot")]


@pytest.fixture
def image(tmp_path):
    need("debootstrap")
    if os.geteuid():
        pytest.skip("debootstrap needs root")
    try:
        image = Image(tmp_path / "tree")
        image.build(PYTHONS="")  # uv takes the other Pythons from GitHub, which no test contacts
        yield image
    finally:
        shutil.rmtree(tmp_path / "tree", ignore_errors=True)


@pytest.mark.slow
def test_the_dockerfile_gives_an_unprivileged_user_who_can_triage(image):
    assert not image.user.startswith("0:")
    for back_end in ("gvisor", "bubblewrap"):
        image.variables["REPROBOT_SANDBOX"] = back_end
        doctor = image.run("doctor")
        assert doctor.returncode == 0, doctor.stdout + doctor.stderr
        assert "cc builds a library in the sandbox" in doctor.stdout

    example = (ROOT / "examples/dump-flag-changes-ir.md").read_text()
    triage = image.run("triage", "-", "--format", "json", input=example)
    assert triage.returncode == 0, triage.stderr
    assert json.loads(triage.stdout)["causes"][0]["kind"] == "flag-changes-ir"
