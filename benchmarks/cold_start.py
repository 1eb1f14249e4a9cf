"""A numba-cuda report with no environment built, against uv alone. Exits with 1 if the target is missed."""

import functools
import os
import subprocess
import sys
import tempfile

from measuring import REPORTS, TINY, seconds, triage, verdict
from uv import find_uv_bin

from repro_runners.settings import RunnerSettings


def main() -> bool:
    """Both start with an empty cache of downloads."""
    report = REPORTS["TVM pass failure" if TINY else "flag changes IR"][0]
    pins = [f"{name}=={version}" for name, version in triage(report)["environment"]["packages"].items()]
    with tempfile.TemporaryDirectory() as folder:
        command = [
            find_uv_bin(),
            "--no-config",
            "pip",
            "install",
            "--python",
            sys.executable,
            "--target",
            folder,
            *(["--no-deps", "typing-extensions"] if TINY else pins),
        ]
        env = os.environ | {"UV_CACHE_DIR": f"{folder}/uv", "UV_DEFAULT_INDEX": RunnerSettings().index_url}
        install = seconds(lambda: subprocess.run(command, env=env, capture_output=True, check=True))
        cache = str(RunnerSettings().cache_dir) if TINY else f"{folder}/cache"
        in_new_cache = functools.partial(triage, report, REPROBOT_CACHE_DIR=cache)
        cold, warm = seconds(in_new_cache), seconds(in_new_cache)
    print(f"uv pip install: {install:.1f} s; triage, warm: {warm:.1f} s")
    return verdict("triage, cold", cold, 2 * install + warm, " s")


if __name__ == "__main__":
    sys.exit(not main())
