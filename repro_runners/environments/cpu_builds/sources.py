"""Says which releases of torch have a CPU build, and installs one from the first source that has it."""

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.version import InvalidVersion, Version

from repro_runners.environments import cpu_torch
from repro_runners.environments.index import Index, Release
from repro_runners.environments.manifest import Manifest
from repro_runners.environments.request import EnvironmentSpec
from repro_runners.environments.uv import Unresolvable, Uv
from repro_runners.errors import IndexUnreachable
from repro_runners.files.trees import remove_tree
from repro_runners.settings import RunnerSettings

from .conda_channel import CondaChannel
from .offers import Offered
from .wheel_sources import CpuWheels, wheel_sources


@dataclass(frozen=True)
class CpuBuilds:
    settings: RunnerSettings
    uv: Uv
    index: Index

    def among(self, releases: list[Release], max_age: float) -> list[Release]:
        """Those of the package index's releases that some source has."""
        lacking, problem = {release.version for release in releases}, None
        for source in self._sources:
            if lacking:
                offered = source.offered(max_age)
                lacking, problem = lacking - _versions(offered), offered.problem
        found = [release for release in releases if release.version not in lacking]
        if problem and not found and max_age < float("inf"):
            raise IndexUnreachable(problem)
        return found

    def install(self, request: EnvironmentSpec, venv: Path) -> Manifest:
        """A source that has the release and is down is no proof that it cannot be installed."""
        release = request.release
        # The release decides these, and a reporter's would be CUDA builds.
        decided = (cpu_torch.NAME, *cpu_torch.TIED)
        request = replace(request, pins={name: pin for name, pin in request.pins.items() if name not in decided})
        unresolvable, unreachable = (
            Unresolvable(f"no source has a CPU build of {cpu_torch.NAME} {release.version}"),
            None,
        )
        for source in self._sources:
            offered = source.offered()
            if release.version not in _versions(offered):
                continue
            try:
                if offered.problem:
                    raise IndexUnreachable(offered.problem)
                return source.install(request, venv, self._tied(request))
            except Unresolvable as error:
                unresolvable = error
            except IndexUnreachable as error:
                unreachable = error
            remove_tree(venv)
        raise unreachable or unresolvable

    @property
    def _sources(self) -> list[CpuWheels | CondaChannel]:
        return [*wheel_sources(self.settings, self.uv, self.index), CondaChannel(self.settings)]

    def _tied(self, request: EnvironmentSpec) -> dict[str, Version | None]:
        """Of each package that is built against torch, the version that came out with the release."""
        if not request.listed_imports(self.settings.extra_packages):
            return {}
        day, tied = request.release.day, {}
        for package in cpu_torch.TIED:
            final = [release for release in self.index.releases(package) if not release.version.is_prerelease]
            nearest = min(final, key=lambda release: abs(release.day - day), default=None)
            tied[package] = nearest.version if nearest else None
        return tied


def _versions(offered: Offered) -> set[Version]:
    versions = set()
    for name in offered.names:
        with contextlib.suppress(InvalidVersion):
            versions.add(Version(name))
    return versions
