"""A numba-cuda report from an empty cache, against uv and two runs by hand. Exits with 1 if the target is missed."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from measuring import REPORTS, TINY, Bare, bare, seconds, triage, verdict
from uv import find_uv_bin

from repro_runners.settings import RunnerSettings


def by_hand(pins: list[str], runner: Bare, folder: Path) -> float:
    """The first run has no bytecode, as after any install."""
    env = os.environ | {"UV_CACHE_DIR": str(folder / "uv"), "UV_DEFAULT_INDEX": RunnerSettings().index_url}
    python, venv = (runner.venv / "bin/python").resolve(), folder / "venv"
    started = time.perf_counter()
    for arguments in (["venv", "--python", python, venv], ["pip", "install", "--python", venv, *pins]):
        subprocess.run([find_uv_bin(), "--no-config", *map(str, arguments)], env=env, capture_output=True, check=True)
    print(f"uv: {time.perf_counter() - started:.1f} s")
    shutil.rmtree(runner.scratch / "pyc")
    for _ in range(2):
        replace(runner, venv=runner.venv if TINY else venv).run()
    return time.perf_counter() - started


def main() -> bool:
    """Both start with an empty cache of downloads."""
    report = REPORTS["TVM pass failure" if TINY else "flag changes IR"][0]
    pins = [f"{name}=={version}" for name, version in triage(report)["environment"]["packages"].items()]
    with tempfile.TemporaryDirectory() as folder, bare(report) as runner:
        theirs = by_hand(["typing-extensions"] if TINY else pins, runner, Path(folder))
        cache = str(RunnerSettings().cache_dir) if TINY else f"{folder}/cache"
        ours = seconds(lambda: triage(report, REPROBOT_CACHE_DIR=cache))
    print(f"uv and two runs: {theirs:.1f} s; triage: {ours:.1f} s")
    return verdict("From an empty cache", ours / theirs, 1.5, " times")


if __name__ == "__main__":
    sys.exit(not main())
