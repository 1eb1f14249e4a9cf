"""The supervisor's dealings with the scratch folders, where a script may have left links, FIFOs and endless trees."""

from __future__ import annotations

import contextlib
import itertools
import os
import stat
from collections.abc import Iterable, Iterator
from io import BufferedReader, BufferedWriter

WORK, HOME = "/work", "/home/repro"
FOLDER = (-1, -1)
_WATCHED = (WORK, HOME, "/tmp")
_MAX_WATCHED_FILES = 5000
_MAX_PATH = 300


def snapshot() -> dict[str, tuple[int, int]]:
    files = dict.fromkeys(_WATCHED, FOLDER)
    for entry in itertools.islice(_walk(_WATCHED), _MAX_WATCHED_FILES):
        if entry.path.isprintable() and len(entry.path) <= _MAX_PATH:
            with contextlib.suppress(OSError):
                state = entry.stat(follow_symlinks=False)
                files[entry.path] = FOLDER if stat.S_ISDIR(state.st_mode) else (state.st_mtime_ns, state.st_size)
    return files


def holds_more_than(limit: int, folders: list[str]) -> bool:
    systems = [os.statvfs(folder) for folder in folders]
    if all(system.f_files for system in systems):
        return sum(system.f_files - system.f_ffree for system in systems) > limit
    return any(itertools.islice(_walk(folders), limit, None))  # gVisor keeps no count


def _walk(roots: Iterable[str]) -> Iterator[os.DirEntry[str]]:
    folders = list(roots)
    for folder in folders:
        with contextlib.suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                yield entry
                if entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)


def save(files: dict[str, str]) -> None:
    for name, content in files.items():
        with create(name) as file:
            file.write(content.encode(errors="replace"))


def create(name: str) -> BufferedWriter:
    """Only a regular file: a FIFO would hang us, and a link into /proc/self/fd could lead to the host."""
    path = os.path.join(WORK, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NONBLOCK, 0o666)
    if not (stat.S_ISREG(os.fstat(descriptor).st_mode) or path == os.devnull):
        os.close(descriptor)
        raise OSError(f"{name} is not a regular file")
    return open(descriptor, "wb")


def take(path: str) -> BufferedReader | None:
    """A probe's file, which is removed for the next step."""
    with contextlib.suppress(OSError):
        try:
            return open(path, "rb") if stat.S_ISREG(os.lstat(path).st_mode) else None
        finally:
            os.unlink(path)
    return None


def unpack(name: str) -> None:
    """Unpacks an archive, flattened too: scripts name a file with or without the archive's own folder."""
    import shutil  # slow to import, and most trials have no attachment

    before = set(snapshot())
    with contextlib.suppress(Exception):  # no archive, or a broken one: the script will say what it misses
        shutil.unpack_archive(os.path.join(WORK, name), WORK)
    for path in sorted(set(snapshot()) - before):
        with contextlib.suppress(OSError):
            os.link(path, os.path.join(WORK, os.path.basename(path)))


def read(path: str) -> str:
    with open(path, errors="replace") as file:
        return file.read()


def whole_path(file: str) -> str:
    """Before Python 3.9, the main script's code has its path as it was typed."""
    return os.path.abspath(file) if not file.startswith("/") and os.path.isfile(file) else file
