"""Unpacks a commit and its submodules for a build."""

from __future__ import annotations

import json
import os
import subprocess
from pathlib import Path
from typing import Any

from .archives import files_in

LISTING = "/work/checked-out.json"


def main(plan: dict[str, Any]) -> None:
    for index, name in enumerate(plan["parts"]):
        folder = Path(plan["source"], *name.split("/")[1:])
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(["tar", "-xzf", f"part-{index}", "--strip-components=1", "-C", folder], check=True)
        os.unlink(f"part-{index}")
    packaged = [str(path) for folder in plan["packages"] for path in files_in(Path(plan["source"], folder))]
    Path(LISTING).write_text(json.dumps(packaged))
