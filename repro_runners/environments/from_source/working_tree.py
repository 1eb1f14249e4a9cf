"""A maintainer's own checkout, as it is on disk. It is only ever read."""

import datetime
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from repro_runners.toolchains import Toolchain

_LIBRARY = re.compile(r"\.so(?:\.\d+)*$")
_PYTHON_TAG = re.compile(r"\.cpython-3(\d+)-")
_LEFTOVERS = (".pyc", ".nbi", ".nbc", ".o", ".a")


@dataclass(frozen=True)
class WorkingTree:
    folder: Path
    day: datetime.date
    """Chooses the release whose dependencies it runs with."""
    files: dict[str, tuple[int, int, int]]
    """Those that are run, each with its size and the times at which it and its inode last changed."""
    last_tag: str | None = None

    name = "the working tree"

    @classmethod
    def read(cls, folder: Path, day: datetime.date, toolchain: Toolchain, last_tag: str | None = None) -> "WorkingTree":
        """Whatever git thinks of them: built and generated files are ignored ones."""
        folder, repository = folder.resolve(), toolchain.repository
        paths = [path for package in repository.packages for path in _files_in(folder / package)]
        paths += [path for pattern in repository.libraries for path in folder.glob(pattern)]
        # A link in a stranger's branch must not bring the user's other files before a stranger's script.
        inside = (path for path in paths if not path.is_symlink() or _may_follow(path, folder))
        states = {str(path.relative_to(folder)): path.stat() for path in inside if path.is_file()}
        return cls(
            folder, day, {name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in states.items()}, last_tag
        )

    @property
    def libraries(self) -> list[str]:
        return [name for name in self.files if _LIBRARY.search(name)]

    @property
    def python(self) -> str | None:
        """The series that its latest extension module was built for."""
        newest_first = sorted(self.libraries, key=lambda name: -self.files[name][1])
        return next((f"3.{tag[1]}" for name in newest_first if (tag := _PYTHON_TAG.search(name))), None)


def _files_in(top: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(top):
        folders[:] = [name for name in folders if name != "__pycache__" and not name.startswith(".")]
        yield from (Path(parent, name) for name in names if not (name.startswith(".") or name.endswith(_LEFTOVERS)))


def _may_follow(link: Path, folder: Path) -> bool:
    target = Path(os.path.realpath(link))
    return bool(_LIBRARY.search(target.name)) or (target.is_relative_to(folder) and ".git" not in target.parts)
