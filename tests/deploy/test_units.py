"""The units, as systemd's own tools read them. No service is started."""

import json
import re
import shutil
import subprocess

import pytest

from tests.deploy.programs import DEPLOY, need

pytestmark = pytest.mark.slow
UNITS = ["reprobot-server.service", "reprobot-worker@cpu.service", "reprobot-worker@gpu.service"]
BREAK_THE_SANDBOX = {
    "ProtectKernelTunables", "ProtectKernelLogs", "ProtectHostname", "ProcSubset", "RestrictSUIDSGID",
    "ProtectControlGroups", "LockPersonality", "MemoryDenyWriteExecute",
}  # fmt: skip


@pytest.fixture(scope="module")
def analyze(tmp_path_factory):
    """Runs systemd-analyze on a root that has the units where install.sh puts them."""
    program, root = need("systemd-analyze"), tmp_path_factory.mktemp("root")
    shutil.copytree("/lib/systemd/system", root / "usr/lib/systemd/system", symlinks=True)
    (root / "etc/systemd/system").mkdir(parents=True)
    script = (DEPLOY / "systemd/install.sh").read_text()
    for command, target in re.findall(r"^(install .*) /(etc/systemd/\S+)$", script, re.M):
        subprocess.run(["sh", "-c", f'{command} "$0"', root / target], cwd=DEPLOY.parent, check=True)
    for name in ("usr/bin/env", "usr/bin/nvidia-smi", "usr/bin/nvidia-modprobe", "opt/reprobot/bin/reprobot"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch(0o755)
    return lambda *arguments: subprocess.run([program, f"--root={root}", *arguments], capture_output=True, text=True)


@pytest.mark.parametrize("unit", UNITS)
def test_systemd_has_no_complaint(analyze, unit):
    done = analyze("verify", "--man=no", unit)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("unit", UNITS)
def test_it_is_confined_but_not_so_that_the_sandbox_breaks(analyze, unit):
    done = analyze("security", "--offline=yes", "--threshold=40", "--json=short", unit)
    assert done.returncode == 0, done.stderr
    off = {row["json_field"] for row in json.loads(done.stdout) if not row["set"]}
    assert off >= BREAK_THE_SANDBOX
