import json
import os
import shutil

import pytest

from tests.deploy.dockerfile_tree import Image
from tests.deploy.programs import ROOT, need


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
