import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from repro_runners.errors import SandboxUnavailable
from repro_runners.sandbox import Jail, bubblewrap, check
from repro_runners.sandbox.gpus import Gpu

EXAMPLE = Path(__file__).parents[2] / "examples/dump-flag-changes-ir.md"


def test_the_setting_reaches_every_jail_and_gvisor_takes_no_gpu(monkeypatch):
    monkeypatch.setenv("REPROBOT_SANDBOX", "gvisor")
    with pytest.raises(SandboxUnavailable, match="REPROBOT_SANDBOX=bubblewrap"):
        Jail("python", []).with_gpu(Gpu("A card", 90, "GPU-0", 0))


@pytest.mark.parametrize(
    ("backend", "present", "package"), [("bubblewrap", [], "bubblewrap"), ("gvisor", ["bwrap"], "runsc")]
)
def test_a_missing_tool_is_a_refusal_that_names_the_mend(monkeypatch, tmp_path, backend, present, package):
    for name in present:
        (tmp_path / name).symlink_to(bubblewrap.tool(name))
    monkeypatch.setattr(bubblewrap, "SYSTEM_PATH", str(tmp_path))
    with pytest.raises(SandboxUnavailable, match=f"apt-get install {package}"):
        check(backend)


@pytest.mark.slow
def test_the_example_gives_the_same_finding_on_both():
    def finding(backend):
        command = [Path(sys.executable).with_name("reprobot"), "triage", EXAMPLE, "--format", "json"]
        done = subprocess.run(command, env=os.environ | {"REPROBOT_SANDBOX": backend}, capture_output=True, check=True)
        answer = json.loads(done.stdout)
        return answer["verdict"], answer["environment"], answer["causes"]

    verdict, _, causes = on_bubblewrap = finding("bubblewrap")
    assert (verdict, causes[0]["kind"], causes[0]["basis"]) == ("reproduced", "flag-changes-ir", "measured")
    assert finding("gvisor") == on_bubblewrap


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can make the namespace")
def test_root_can_start_a_jail_in_a_container_whose_first_processes_have_ended():
    check = f'{"/bin/true; " * 8}"$0" -c "from repro_runners import sandbox; sandbox.check()"; exit'
    done = subprocess.run(["unshare", "-pf", "--mount-proc", "sh", "-c", check, sys.executable], capture_output=True)
    assert done.returncode == 0, done.stderr
