"""File locks between processes. The kernel drops them when a process dies."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def locked(path: Path, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Raises BlockingIOError if it is taken and `wait` is off. An exclusive holder may delete the file."""
    mode = (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB)
    while True:
        with path.open("a") as lock:
            fcntl.flock(lock, mode)
            if os.fstat(lock.fileno()).st_nlink:  # a lock on a file that was deleted meanwhile excludes nobody
                yield
                return
