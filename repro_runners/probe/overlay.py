"""Lays a commit's package beside the installed release's built files: overlay.py ARCHIVE PACKAGE FOLDER.

Prints a digest of the commit's native sources, which are not built.
"""

from __future__ import annotations

import hashlib
import os
import sys
import sysconfig
import tarfile
from pathlib import Path, PurePosixPath

NATIVE = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd")
GENERATED = "_version.py"


def unpack(archive: str, package: str, folder: Path) -> str:
    native = {}
    with tarfile.open(archive, "r|gz") as tar:
        for member in tar:
            parts = PurePosixPath(member.name).parts[1:]
            if parts[:1] != (package,) or ".." in parts or not member.isfile():
                continue
            stream = tar.extractfile(member)
            content = stream.read() if stream else b""
            path = folder.joinpath(*parts)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            if path.suffix in NATIVE:
                native[parts] = hashlib.sha256(content).hexdigest()
    return hashlib.sha256(repr(sorted(native.items())).encode()).hexdigest()


def borrow_built_files(installed: Path, laid: Path) -> None:
    for path in filter(Path.is_file, installed.rglob("*")):
        link = laid / path.relative_to(installed)
        if path.name == GENERATED or not (path.suffix == ".py" or link.exists()):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.unlink(missing_ok=True)
            link.symlink_to(path)


def main(archive: str, package: str, folder: str) -> None:
    digest = unpack(archive, package, Path(folder))
    os.unlink(archive)
    if not Path(folder, package, "__init__.py").is_file():
        sys.exit(f"the commit has no {package}/__init__.py")
    borrow_built_files(Path(sysconfig.get_path("purelib"), package), Path(folder, package))
    print(digest)


if __name__ == "__main__":
    main(*sys.argv[1:])
