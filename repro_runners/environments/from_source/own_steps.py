"""Runs the probe's programs that move a stranger's files, with a bare Python and none of the stranger's code."""

import json
from pathlib import Path

from repro_runners.environments.pythons import Python
from repro_runners.model import Step
from repro_runners.sandbox.bubblewrap import chown_to_jail_user


def probe_step(python: Python, program: str, **plan: object) -> Step:
    start = f"from reprobot_probe.from_source.{program} import main; main(json.load(open('plan.json')))"
    argv = (str(python.executable), "-I", "-S", "-c", f"import json, sys; sys.path.append('/probe'); {start}")
    return Step(argv=argv, writes={"plan.json": json.dumps(plan)})


def writable_folder(path: Path) -> Path:
    path.mkdir(parents=True, exist_ok=True)
    for folder in (path, path.parent):
        folder.chmod(0o755)
    chown_to_jail_user(path)
    return path
