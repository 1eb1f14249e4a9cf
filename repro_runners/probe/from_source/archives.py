"""Unpacks a stranger's archive into a folder that is kept: plain files only, and only so many bytes of them."""

from __future__ import annotations

import os
import re
import shutil
import sys
import tarfile
from pathlib import Path, PurePosixPath
from typing import Any, Callable, Mapping

LIBRARY = re.compile(r"\.so(?:\.\d+)*$")
_BLOCK = 4096


def installed_as(path: str, packages: Mapping[str, str]) -> str:
    """A repository's path, from the folder above the installed packages, which stands for the repository's top."""
    for folder, place in packages.items():
        if path.startswith(folder + "/"):
            return f"site-packages/{place}{path[len(folder) :]}"
    return path


def unpack(archive: str, into: Path, megabytes: int, placed: Callable[[str], str] = str) -> list[Path]:
    room, written = megabytes << 20, []
    with tarfile.open(archive, "r|*") as tar:
        for member in tar:
            parts = PurePosixPath(member.name).parts[1:]
            if not (parts and member.isfile()) or ".." in parts:
                continue
            room -= member.size + _BLOCK * len(parts)
            if room < 0:
                sys.exit(f"they are over {megabytes} MB")
            path, content = into / placed("/".join(parts)), tar.extractfile(member)
            assert content is not None
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)
            path.chmod(0o755 if member.mode & 0o100 else 0o644)
            written.append(path)
    return written


def files_in(top: Path) -> list[Path]:
    """Links to folders count as files, and are not followed."""
    found = []
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != "__pycache__"]
        found += [Path(parent, name) for name in (*names, *(f for f in folders if Path(parent, f).is_symlink()))]
    return found


def main(plan: dict[str, Any]) -> None:
    unpack(plan["archive"], Path(plan["into"]), plan["megabytes"])
