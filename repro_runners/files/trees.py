"""Deletes folders that a sandboxed program has written."""

import contextlib
import os
import shutil
from pathlib import Path


def remove_tree(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    if folder.is_dir() and not folder.is_symlink():  # a warm-up may leave folders that their owner cannot enter
        for parent, children, _ in os.walk(folder):
            for child in (Path(parent, name) for name in children):
                with contextlib.suppress(OSError):
                    if not child.is_symlink():
                        child.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)
