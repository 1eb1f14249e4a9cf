"""What the benchmarks share. The reports are our own, so their scripts may run outside the sandbox."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.intake import Report, read_report
from repro_runners.environments import Builder, Built, EnvironmentSpec
from repro_runners.model import Repro, Script, Trial, Watch
from repro_runners.scripts import source
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS, Toolchain

ROOT = Path(__file__).parents[1]
TINY = "--tiny" in sys.argv
"""Only shows that the benchmark still runs. Its figures mean nothing, so no target applies."""
REPORTS = {
    "flag changes IR": (ROOT / "examples/dump-flag-changes-ir.md", "flag-changes-ir"),
    "flag crashes": (ROOT / "benchmarks/reports/flag-crashes.md", "flag-crashes"),
    "stale cache": (ROOT / "benchmarks/reports/stale-cache.md", "stale-cache"),
    "TVM pass failure": (ROOT / "examples/tvm-pass-crash.md", "pass-failure"),
    "Triton assert": (ROOT / "benchmarks/reports/triton-assert.md", "output-eliminated"),
    "healthy": (ROOT / "benchmarks/reports/healthy.md", None),
}
MEASURED_REPORTS = {"TVM pass failure": REPORTS["TVM pass failure"]} if TINY else REPORTS
# The bot's own peak, without the sandbox's.
_TELLING_MEMORY = """
import atexit, resource, sys
from bot.cli import main
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr))
main()
"""
REPROBOT = Path(sys.executable).with_name("reprobot")


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def median_seconds(action: Callable[[], object], times: int) -> float:
    return statistics.median(seconds(action) for _ in range(1 if TINY else times))


def triage(report: Path, **variables: str) -> dict[str, Any]:
    command = [REPROBOT, "triage", report, "--format", "json"]
    return json.loads(subprocess.run(command, env=os.environ | variables, capture_output=True, check=True).stdout)


@dataclass(frozen=True)
class Timed:
    seconds: float
    megabytes: float
    status: int
    stdout: str


def timed(*arguments: str | Path, **variables: str) -> Timed:
    """One `reprobot` command."""
    command, started = [sys.executable, "-c", _TELLING_MEMORY, *arguments], time.perf_counter()
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    return Timed(time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024, done.returncode, done.stdout)


def verdict(name: str, value: float, limit: float, unit: str = "") -> bool:
    print(f"{name}: {value:.2f}{unit} (target: at most {limit:.2f}{unit}){'' if value <= limit else '  MISSED'}")
    return TINY or value <= limit


@dataclass(frozen=True)
class Bare:
    """A report's last command, as its reporter would run it, in the environment that reprobot built."""

    toolchain: Toolchain
    script: Script
    built: Built
    scratch: Path
    venv: Path

    def run(self) -> None:
        if self.toolchain.name == "torch":  # outside the jail, most of a run goes on a header that the bot keeps
            self.built.jail.run(Trial(script=self.script))
            return
        step, folder = self.script.steps[-1], Path(tempfile.mkdtemp(dir=self.scratch))
        for name, text in self.script.files.items():
            (folder / name).write_text(text)
        env = {"HOME": folder, "TMPDIR": folder, "PATH": "/usr/bin:/bin", "PYTHONPYCACHEPREFIX": self.scratch / "pyc"}
        env |= step.env
        if self.toolchain.runtime.compiles_for_gpu:  # With no GPU it needs the stand-in device.
            probe = {"records": os.devnull, "stack": os.devnull, "module": self.toolchain.runtime.probe, "gpu": False}
            watch = {"architecture": None, **Watch().model_dump()}
            env["PYTHONPATH"] = f"{self.scratch}/reprobot_probe/site:{self.scratch}"
            env["REPROBOT_PROBE"] = json.dumps(probe | watch)
        subprocess.run([self.venv / "bin/python", *step.argv[1:]], cwd=folder, env=env, capture_output=True)


@contextmanager
def bare(report: Path) -> Iterator[Bare]:
    repro, builder = read_report(Report(report.read_text())), Builder(RunnerSettings())
    assert isinstance(repro, Repro)
    toolchain, script = TOOLCHAINS[repro.toolchain], repro.scripts[0]
    (release,) = (r for r in builder.releases(toolchain) if str(r.version) == repro.versions[toolchain.package])
    request = EnvironmentSpec(toolchain, release, source.modules_needed([script]))
    with builder.open(request) as built, tempfile.TemporaryDirectory() as scratch:
        shutil.copytree(ROOT / "repro_runners/probe", Path(scratch, "reprobot_probe"))
        venv = next(mount.source for mount in built.jail.mounts if mount.target == "/env")
        runner = Bare(toolchain, script.alone(len(script.steps) - 1), built, Path(scratch), venv)
        runner.run()  # compiles the bytecode
        yield runner
