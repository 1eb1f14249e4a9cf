"""Packs what a build has made: the new files in the packages' folders, and the libraries beside them."""

from __future__ import annotations

import json
import sys
import tarfile
from pathlib import Path
from typing import Any

from .archives import LIBRARY, files_in, installed_as
from .check_out import LISTING


def main(plan: dict[str, Any]) -> None:
    source, checked_out = Path(plan["source"]), set(json.loads(Path(LISTING).read_text()))
    found = [path for folder in plan["packages"] for path in files_in(source / folder)]
    found += [path for pattern in plan["libraries"] for path in source.glob(pattern)]
    made = [path for path in found if str(path) not in checked_out and path.is_file() and path.suffix != ".o"]
    if not any(LIBRARY.search(path.name) for path in made):
        sys.exit(f"no new shared library is in {', '.join([*plan['packages'], *plan['libraries']])}")
    with tarfile.open(plan["kept"], "w", dereference=True) as tar:
        for path in made:
            tar.add(path, "kept/" + installed_as(str(path.relative_to(source)), plan["packages"]))
