"""Finds a Python and a set of wheels for a request, and installs them."""

import contextlib
import datetime
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from repro_runners.errors import IndexUnreachable
from repro_runners.files.trees import remove_tree
from repro_runners.settings import RunnerSettings

from . import cpu_torch
from .cuda_bounds import RUNTIMES
from .index import OLDEST_PYTHON, Index
from .manifest import Manifest, installed_packages
from .origins import NightlyIndex, WheelFolder
from .pythons import Python, find_pythons
from .records import unlike_their_wheels
from .request import EnvironmentSpec
from .uv import Unresolvable, Uv, site_packages
from .uv_cache import UvCache
from .wheel_folder import wheels_in

_CANDIDATE_GRACE = datetime.timedelta(days=45)
"""A release candidate may come out before a dependency that it needs."""


@dataclass(frozen=True)
class Installer:
    settings: RunnerSettings
    uv: Uv
    index: Index
    limits: tuple[str, ...] = ()
    """Constraints that choose among the builds of one version."""

    def install(self, request: EnvironmentSpec, venv: Path) -> Manifest:
        """What goes wrong is tried again without uv's cache, and the cache is dropped if that makes a difference."""
        faults = None
        with contextlib.suppress(IndexUnreachable):
            manifest = self._install(request, venv)
            if not (faults := unlike_their_wheels(site_packages(manifest.python, venv))):
                return manifest
        remove_tree(venv)
        manifest = replace(self, uv=replace(self.uv, is_cached=False))._install(request, venv)
        if unlike_their_wheels(site_packages(manifest.python, venv)) != faults:
            UvCache(self.settings.cache_dir).discard()
        return manifest

    def _install(self, request: EnvironmentSpec, venv: Path) -> Manifest:
        python, installs = self.resolve(request)
        self.uv.create(python, venv)
        for uv, pins in installs:
            uv.install(python, venv, pins)
        return Manifest(python=python, packages=installed_packages(site_packages(python, venv)))

    def resolve(self, request: EnvironmentSpec) -> tuple[Python, list[tuple[Uv, list[str]]]]:
        """The first Python that has all the wheels, and the pins to install from each source."""
        first, *others = request.requirements(self.settings.extra_packages)
        dated = [name for name in others if name != cpu_torch.NAME]
        uv = self._uv_for(request)
        problem = Unresolvable("no Python 3.8 or later was found")
        for python in self._pythons(request):
            try:
                pins = self._resolve_for(uv, python, request, [_own_wheel(request, python) or first, *dated])
                torch = self._resolve_torch(python, pins) if cpu_torch.NAME in others else []
            except Unresolvable as error:
                problem = error
            else:
                return python, [(uv, pins), *torch]
        raise problem

    def _uv_for(self, request: EnvironmentSpec) -> Uv:
        match request.release.origin:
            case WheelFolder(path):
                return replace(self.uv, variables={"UV_FIND_LINKS": path.as_uri()})
            case NightlyIndex(url):
                return replace(self.uv, variables={"UV_INDEX": url})
        return self.uv

    def _resolve_torch(self, python: Python, dated: list[str]) -> list[tuple[Uv, list[str]]]:
        source = cpu_torch.source(self.settings.torch_source)
        uv, have = replace(self.uv, variables=source.variables), {pin.partition("==")[0] for pin in dated}
        missing = [pin for pin in uv.resolve_latest(python, source.requirement) if pin.partition("==")[0] not in have]
        return [(uv, missing)] if missing else []

    def _resolve_for(self, uv: Uv, python: Python, request: EnvironmentSpec, wanted: list[str]) -> list[str]:
        release, pins, bounds = request.release, request.pins, (*request.bounds, *self.limits)
        resolve = partial(uv.resolve, python, wanted, pins=pins, forced=request.forced, bounds=bounds)
        if isinstance(release.origin, NightlyIndex):  # uv would skip its files, which may have no dates
            return resolve(None, [])
        # Only the later wheels of the runtime hold the library that a cooperative launch links with.
        runtimes = RUNTIMES if request.bounds else ()
        try:
            return resolve(release.day, [release.package, *pins, *runtimes, *request.toolchain.distribution.undated])
        except Unresolvable:
            if request.bounds:  # the card may be newer than the release
                return resolve(None, [])
            # A pinned package that is later than the release may need dependencies of its own day.
            days = [r.day for name in pins for r in self.index.releases(name) if str(r.version) == pins[name]]
            days += [release.day + _CANDIDATE_GRACE] if release.version.pre is not None else []
            if max(days, default=release.day) <= release.day:
                raise
            return resolve(max(days), [release.package])

    def _pythons(self, request: EnvironmentSpec) -> Iterator[Python]:
        installed, series = find_pythons(self.uv.pythons_dir), series_of(request.release.day)
        # With no wheel of its own, nothing else would rule out a Python that is too new for the source.
        wanted = request.python or (None if request.release.has_wheel else series)
        yield from sorted(installed, key=lambda python: python.series != wanted)
        if series not in {python.series for python in installed} and self.uv.download_python(series):
            yield from (python for python in find_pythons(self.uv.pythons_dir) if python.series == series)


def _own_wheel(request: EnvironmentSpec, python: Python) -> str | None:
    """A registered wheel is named by its file, or the index's wheel of the same version could win."""
    release = request.release
    if not isinstance(release.origin, WheelFolder):
        return None
    for wheel in reversed(wheels_in(release.origin.path)):
        if wheel.package == release.package and wheel.is_of(release.version) and wheel.fits(python):
            return f"{release.package} @ {wheel.path.as_uri()}"
    raise Unresolvable(f"{release.origin.path} has no wheel of {release.package} {release.version} for a Python here")


def series_of(day: datetime.date) -> str:
    """A Python that had been out for over a year on `day`, so that wheels exist for it. 3.8 came in October 2019."""
    return f"3.{max(OLDEST_PYTHON, day.year - 2013)}"
