"""Frees the unpacked wheels in uv's cache that no environment links to.

`uv cache prune` keeps them, and `uv cache clean` drops every version of a package, so later environments would stop
sharing files with those that stay.
"""

import contextlib
from dataclasses import dataclass
from pathlib import Path

from repro_runners.files.locks import locked
from repro_runners.files.trees import remove_tree

from .disk_use import bytes_on_disk, is_linked, statuses


@dataclass(frozen=True)
class UvCache:
    cache_dir: Path

    @property
    def folder(self) -> Path:
        return self.cache_dir / "uv"

    def using(self) -> contextlib.AbstractContextManager[None]:
        """While uv runs, a wheel may be unpacked and not yet linked."""
        return locked(self.cache_dir / "uv.lock", shared=True)

    def discard(self) -> None:
        """Environments keep their links to its files."""
        with locked(self.cache_dir / "uv.lock"):
            remove_tree(self.folder)

    def drop_unlinked(self) -> int:
        """Waits for the installs under way. Returns the bytes freed."""
        with locked(self.cache_dir / "uv.lock"):
            unlinked = {wheel.resolve() for wheel in self.folder.glob("archive-v*/*") if not is_linked(wheel)}
            # The pointers go first, so that uv never finds half a wheel.
            for pointer in list(self.folder.glob("wheels-v*/**/*")):
                if pointer.is_symlink() and pointer.resolve() in unlinked:
                    for suffix in (".http", ".rev", ""):
                        Path(f"{pointer}{suffix}").unlink(missing_ok=True)
            freed, killed_downloads = 0, [*self.folder.glob(".tmp*"), *self.cache_dir.glob(".tmp*")]
            for folder in (*unlinked, *killed_downloads):
                freed += sum(map(bytes_on_disk, statuses(folder)))
                remove_tree(folder)
            return freed
