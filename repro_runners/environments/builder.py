"""Builds an environment once, whichever processes ask for it, and lends it out as a jail."""

import contextlib
import datetime
import fcntl
import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from ..blobs import BlobStore
from ..model import Frozen, Script, Step, Trial
from ..sandbox import Jail, Limits, Mount
from ..sandbox.bubblewrap import hand_over
from ..settings import RunnerSettings
from ..toolchains import Toolchain
from . import cpu_torch
from .index import OLDEST_PYTHON, Index, Release
from .pythons import Python, find_pythons
from .uv import Unresolvable, Uv

_LAYOUT = 1
_WARM_UP_SECONDS = 600


@dataclass(frozen=True)
class Request:
    toolchain: Toolchain
    release: Release
    imports: frozenset[str] = frozenset()
    """Modules that the script imports. Only those on the toolchain's or the operator's list are installed."""
    pins: Mapping[str, str] = field(default_factory=dict)
    """Versions that the reporter names. They hold only for packages that are installed anyway."""
    python: str | None = None
    forced: bool = False
    """Install the pins even where the release says that it does not work with them."""


class _Manifest(Frozen):
    python: Python
    packages: dict[str, str]


@dataclass(frozen=True)
class Built:
    jail: Jail
    python: str
    packages: dict[str, str]


class Builder:
    def __init__(self, settings: RunnerSettings) -> None:
        self._settings = settings
        self._root = settings.cache_dir / "environments"
        self._root.mkdir(parents=True, exist_ok=True)
        self._uv = Uv(settings.cache_dir, settings.index_url)
        self.index = Index(settings.index_url, settings.cache_dir)

    def releases(self, toolchain: Toolchain) -> list[Release]:
        """Those that can be run, oldest first."""
        found = (release for package in toolchain.packages for release in self.index.releases(package))
        return sorted(release for release in found if release.version >= toolchain.oldest)

    @contextlib.contextmanager
    def open(self, request: Request) -> Iterator[Built]:
        """Raises Unresolvable if no Python here has the wheels."""
        wanted = self._wanted(request)
        key = [
            _LAYOUT,
            wanted,
            sorted(request.pins.items()),
            request.forced,
            request.python,
            request.toolchain.warm_up,
            self.index.url,
        ]
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12]
        folder = self._root / f"{request.release.package}-{request.release.version}-{digest}"
        with open(f"{folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            manifest = _read_manifest(folder) or self._build(request, wanted, folder)
        yield Built(self._jail(request.toolchain, manifest.python, folder), manifest.python.version, manifest.packages)

    def _wanted(self, request: Request) -> list[str]:
        release = request.release
        imported = sorted({package for packages in self._listed_imports(request).values() for package in packages})
        return [
            f"{release.package}=={release.version}",
            *request.toolchain.companions(release.package, release.version),
            *imported,
        ]

    def _listed_imports(self, request: Request) -> dict[str, tuple[str, ...]]:
        operators = {name.replace("-", "_"): (name,) for name in self._settings.extra_packages}
        listed = {**operators, **request.toolchain.optional}
        return {module: packages for module, packages in listed.items() if module in request.imports}

    def _build(self, request: Request, wanted: list[str], folder: Path) -> _Manifest:
        shutil.rmtree(folder, ignore_errors=True)  # what a killed build left
        python, installs = self._resolve(request, wanted)
        self._uv.create(python, folder / "venv")
        for uv, pins in installs:
            uv.install(python, folder / "venv", pins)
        self._warm_up(request, python, folder)
        packages = dict(sorted(pin.split("==") for _, pins in installs for pin in pins))
        manifest = _Manifest(python=python, packages=packages)
        (folder / "manifest.json").write_text(manifest.model_dump_json())
        return manifest

    def _resolve(self, request: Request, wanted: list[str]) -> tuple[Python, list[tuple[Uv, list[str]]]]:
        """The first Python that has all the wheels, and the pins to install from each source."""
        problem = Unresolvable("no Python 3.8 or later was found")
        for python in self._pythons(request):
            try:
                pins = self._resolve_for(python, request, [name for name in wanted if name != cpu_torch.NAME])
                torch = [self._resolve_torch(python, pins)] if cpu_torch.NAME in wanted else []
            except Unresolvable as error:
                problem = error
            else:
                return python, [(self._uv, pins), *torch]
        raise problem

    def _resolve_torch(self, python: Python, dated: list[str]) -> tuple[Uv, list[str]]:
        source = cpu_torch.source(self._settings.torch_source)
        uv, have = replace(self._uv, variables=source.variables), {pin.partition("==")[0] for pin in dated}
        return uv, [pin for pin in uv.resolve_latest(python, source.requirement) if pin.partition("==")[0] not in have]

    def _resolve_for(self, python: Python, request: Request, wanted: list[str]) -> list[str]:
        release, pins = request.release, request.pins
        try:
            return self._uv.resolve(python, wanted, release.day, [release.package, *pins], pins, request.forced)
        except Unresolvable:
            # A pinned package that is later than the release may need dependencies of its own day.
            days = [r.day for name in pins for r in self.index.releases(name) if str(r.version) == pins[name]]
            if max(days, default=release.day) <= release.day:
                raise
            return self._uv.resolve(python, wanted, max(days), [release.package], pins, request.forced)

    def _pythons(self, request: Request) -> Iterator[Python]:
        installed = find_pythons(self._uv.pythons_dir)
        yield from sorted(installed, key=lambda python: python.series != request.python)
        series = _series_of(request.release.day)
        if series not in {python.series for python in installed} and self._uv.download_python(series):
            yield from (python for python in find_pythons(self._uv.pythons_dir) if python.series == series)

    def _warm_up(self, request: Request, python: Python, folder: Path) -> None:
        """Compiles bytecode by using the compiler, in the sandbox, into a folder of its own.

        The installed files are hard links into uv's cache, so they are never writable.
        """
        built = folder / "built"
        built.mkdir()
        built.chmod(0o755)
        hand_over(built)
        programs = [request.toolchain.warm_up, *(f"import {module}" for module in self._listed_imports(request))]
        steps = tuple(Step(argv=("python", "warm_up.py"), writes={"warm_up.py": text}) for text in programs)
        jail = self._jail(request.toolchain, python, folder, writable=True)
        jail.run(Trial(script=Script(files={}, steps=steps), seconds=_WARM_UP_SECONDS))

    def _jail(self, toolchain: Toolchain, python: Python, folder: Path, writable: bool = False) -> Jail:
        return Jail(
            python="/env/bin/python",
            mounts=[*python.mounts, Mount(folder / "venv", "/env"), Mount(folder / "built", "/built", writable)],
            limits=Limits(memory_mb=self._settings.memory_mb, disk_mb=self._settings.disk_mb),
            probe=toolchain.probe,
            variables={"PYTHONPYCACHEPREFIX": "/built/bytecode", **toolchain.variables},
            blobs=BlobStore(self._settings.blobs_dir),
        )


def _read_manifest(folder: Path) -> _Manifest | None:
    """The manifest is written last, so a folder with none is unfinished."""
    try:
        manifest = _Manifest.model_validate_json((folder / "manifest.json").read_bytes())
    except (OSError, ValidationError):
        return None
    return manifest if manifest.python.executable.exists() else None


def _series_of(day: datetime.date) -> str:
    """A Python that had been out for over a year on `day`, so that wheels exist for it. 3.8 came in October 2019."""
    return f"3.{max(OLDEST_PYTHON, day.year - 2013)}"
