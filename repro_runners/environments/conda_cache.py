"""Frees the unpacked conda packages that no environment links to."""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from repro_runners.files.locks import locked
from repro_runners.files.trees import remove_tree

from .disk_use import bytes_on_disk, is_linked, statuses


@dataclass(frozen=True)
class CondaCache:
    cache_dir: Path

    @property
    def folder(self) -> Path:
        return self.cache_dir / "conda"

    @property
    def lists(self) -> Path:
        return self.folder / "lists"

    @property
    def packages(self) -> Path:
        return self.folder / "packages"

    def using(self) -> contextlib.AbstractContextManager[None]:
        """While rattler runs, a package may be unpacked and not yet linked."""
        return locked(self._lock, shared=True)

    def discard_lists(self) -> None:
        with locked(self._lock):
            remove_tree(self.lists)

    def drop_unlinked(self) -> int:
        """Waits for the installs under way. Returns the bytes freed."""
        if not self.packages.exists():
            return 0
        with locked(self._lock):
            freed = 0
            for package in [path for path in self.packages.glob("*") if path.is_dir() and not is_linked(path)]:
                freed += sum(map(bytes_on_disk, statuses(package)))
                remove_tree(package)
                Path(f"{package}.lock").unlink(missing_ok=True)
            return freed

    @property
    def _lock(self) -> Path:
        return self.cache_dir / "conda.lock"
