"""Makes an environment in which a commit or a working tree takes the place of a release's own packages.

It is the release's environment, seen through links, so that a script finds every path as it would in a release.
"""

import contextlib
import hashlib
import json
import os
import random
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

from pydantic import ValidationError

from repro_runners import stopping
from repro_runners.environments.eviction import prune
from repro_runners.environments.manifest import Manifest
from repro_runners.environments.store import Slot
from repro_runners.files import seals
from repro_runners.files.blobs import BlobStore
from repro_runners.files.trees import remove_tree
from repro_runners.model import CommitSource, Composition, Frozen, Script, Trial, code
from repro_runners.sandbox import Jail, Mount
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import Toolchain

from .errors import Unbuilt
from .own_steps import probe_step, writable_folder
from .working_tree import WorkingTree

_STATE = "laid.json"
_OWN_FOLDERS = {"/env": "venv", "/built": "built"}
_COMMIT_MB, _TREE_MB = 1024, 32_768


class _Laid(Frozen):
    files: dict[str, tuple[int, int, int]] = {}  # noqa: RUF012
    """A working tree's, as they were copied."""
    composition: Composition


@dataclass(frozen=True)
class Laying:
    source: CommitSource | WorkingTree
    toolchain: Toolchain
    release_folder: Path
    manifest: Manifest
    jail: Jail
    """The release's."""
    native: Path | None
    settings: RunnerSettings

    @contextlib.contextmanager
    def open(self) -> Iterator[tuple[Jail, Composition]]:
        """A working tree keeps one folder, in which only the files that have changed are replaced."""
        slot, is_new = self._slot(), False
        while True:
            with slot.using():
                laid = _read(slot.folder)
                if laid and laid.files == self._files:
                    if is_new:
                        prune(self.settings)
                    yield replace(self.jail, mounts=self._mounts(slot.folder, writable=False)), laid.composition
                    return
            # Whoever holds it may have laid just what we want, and may go on using that for long.
            try:
                with slot.rewriting():
                    laid = _read(slot.folder)
                    if not (laid and laid.files == self._files):
                        self._lay(slot.folder, laid)
                        is_new = laid is None
            except BlockingIOError:
                stopping.sleep(random.uniform(0.05, 0.2))

    @property
    def _files(self) -> dict[str, tuple[int, int, int]]:
        return self.source.files if isinstance(self.source, WorkingTree) else {}

    def _slot(self) -> Slot:
        source = self.source
        kind, own = (
            ("tree", str(source.folder)) if isinstance(source, WorkingTree) else (source.id[:8], source.packages.sha256)
        )
        seen = [self.release_folder, *([self.native.parent] if self.native else [])]
        key = [own, *(repr((folder.name, seals.seal_on(folder))) for folder in seen)]
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]
        return Slot(self.settings.environments_dir / f"{self.toolchain.package}-{kind}-{digest}")

    def _mounts(self, folder: Path, writable: bool) -> list[Mount]:
        def moved(mount: Mount) -> Mount:
            is_replaced = f"{mount.target}/".startswith(tuple(f"{target}/" for target in _OWN_FOLDERS))
            return replace(mount, target=f"/release{mount.target}") if is_replaced else mount

        own = (Mount(folder / name, target, writable) for target, name in _OWN_FOLDERS.items())
        return [*map(moved, self.jail.mounts), *own, *([Mount(self.native, "/native")] if self.native else [])]

    def _lay(self, folder: Path, before: _Laid | None) -> None:
        if before is None:
            remove_tree(folder)
        (folder / seals.FILE_NAME).unlink(missing_ok=True)
        try:
            for name in _OWN_FOLDERS.values():
                writable_folder(folder / name)
            archive = folder / "source.tar"
            self._write_archive(archive, before)
            composition = self._unpack(folder, archive)
            archive.unlink()
            (folder / _STATE).write_text(_Laid(files=self._files, composition=composition).model_dump_json())
            self.manifest.write(folder)
            seals.seal(folder)
        except BaseException:
            remove_tree(folder)
            raise

    def _write_archive(self, archive: Path, before: _Laid | None) -> None:
        source = self.source
        if isinstance(source, CommitSource):
            if (content := BlobStore(self.settings.blobs_dir).read(source.packages.sha256)) is None:
                raise Unbuilt(f"The source of {source.name} is no longer in the cache.")
            archive.write_bytes(content)
        else:
            with tarfile.open(archive, "w", format=tarfile.GNU_FORMAT) as tar:
                for name, state in source.files.items():
                    if before is None or before.files.get(name) != state:
                        with (source.folder / name).open("rb") as file:
                            tar.addfile(_member(name, file), file)
        archive.chmod(0o644)

    def _unpack(self, folder: Path, archive: Path) -> Composition:
        python, is_tree = self.manifest.python, isinstance(self.source, WorkingTree)
        megabytes = _TREE_MB if is_tree else _COMMIT_MB
        step = probe_step(
            python,
            "lay",
            archive="/source.tar",
            packages=dict(self.toolchain.repository.packages),
            unchanged=list(self._files),
            megabytes=megabytes,
            is_built=self.native is not None,
        )
        mounts = [*self._mounts(folder, writable=True), Mount(archive, "/source.tar")]
        limits = replace(self.jail.limits, disk_mb=megabytes)
        jail = Jail(str(python.executable), mounts, limits, backend=self.jail.backend)
        (done,) = jail.run(Trial(script=Script(files={}, steps=(step,)), seconds=600)).steps
        try:
            return Composition.model_validate_json(done.stdout)
        except ValidationError:
            problem = done.stderr.strip().rpartition("\n")[2][:200] or done.detail
            raise Unbuilt(f"The files of {self.source.name} could not be used: {code(problem)}.") from None


def _member(name: str, file: IO[bytes]) -> tarfile.TarInfo:
    """A plain file, though it be a link or share its inode with another."""
    member, status = tarfile.TarInfo(f"source/{name}"), os.fstat(file.fileno())
    member.size, member.mode = status.st_size, status.st_mode
    return member


def _read(folder: Path) -> _Laid | None:
    return _Laid.model_validate_json((folder / _STATE).read_bytes()) if seals.is_intact(folder) else None
