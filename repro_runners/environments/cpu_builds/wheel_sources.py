"""Folders and indexes that hold CPU wheels. uv takes those wheels from them, and all else from the package index."""

import contextlib
import html
import os
import platform
import re
import threading
import time
from collections.abc import Iterable, Mapping
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from repro_runners import stopping
from repro_runners.environments import cpu_torch
from repro_runners.environments.index import FRESH_SECONDS, Index, authorities
from repro_runners.environments.installer import Installer
from repro_runners.environments.manifest import Manifest
from repro_runners.environments.origins import WheelFolder
from repro_runners.environments.request import EnvironmentSpec
from repro_runners.environments.uv import Uv
from repro_runners.errors import IndexUnreachable
from repro_runners.settings import RunnerSettings

from .offers import Offered, remembered
from .optional import with_what_resolves

_ANSWER_SECONDS = 8
_WHEEL_NAME = re.compile(r"[\w.+!-]+\.whl\b")


@dataclass(frozen=True)
class CpuWheels:
    settings: RunnerSettings
    uv: Uv
    index: Index
    location: str = field(repr=False)
    """A folder, or an index's URL, which may hold a password."""
    has_only_cpu_builds: bool = False
    """So a wheel there needs no `+cpu` in its version."""

    def offered(self, max_age: float = FRESH_SECONDS) -> Offered:
        files = self._files(cpu_torch.NAME, max_age)
        versions = self._cpu_versions(files.names)
        return Offered(names=tuple(version.public for version in versions), problem=files.problem)

    def install(self, request: EnvironmentSpec, venv: Path, tied: Mapping[str, Version | None]) -> Manifest:
        wanted = {cpu_torch.NAME: request.release.version, **tied}
        found = {package: self._build_of(package, version) for package, version in wanted.items()}
        # No version is below 0, so the package index's CUDA build cannot come in as another package's dependency.
        limits = tuple(f"{package}=={version}" if version else f"{package}<0" for package, version in found.items())
        uv = self.uv
        if self._is_index:
            # As a flat list of links, to which no date applies. As an index it would also serve the dependencies.
            pages = ",".join(self._page(package) for package, version in found.items() if version)
            uv = replace(uv, variables={"UV_FIND_LINKS": pages})
        else:
            request = replace(request, release=replace(request.release, origin=WheelFolder(Path(self.location))))
        installer = Installer(self.settings, uv, self.index, limits)
        return installer.install(with_what_resolves(request, self.settings.extra_packages, installer.resolve), venv)

    @property
    def _is_index(self) -> bool:
        return "://" in self.location

    def _page(self, package: str) -> str:
        return f"{self.location.rstrip('/')}/{package}/"

    def _files(self, package: str, max_age: float = FRESH_SECONDS) -> Offered:
        if not self._is_index:
            return Offered(names=tuple(path.name for path in Path(self.location).glob(f"{package}-*.whl")))
        page = self._page(package)
        return remembered(self.settings.cache_dir, page, partial(_wheels_on, page), max_age, FRESH_SECONDS)

    def _build_of(self, package: str, release: Version | None) -> Version | None:
        versions = self._cpu_versions(self._files(package).names) if release else []
        return max((version for version in versions if Version(version.public) == release), default=None)

    def _cpu_versions(self, files: Iterable[str]) -> list[Version]:
        versions = set()
        for name in files:
            with contextlib.suppress(InvalidWheelFilename):
                _, version, _, tags = parse_wheel_filename(name)
                is_cpu = version.local == "cpu" or (self.has_only_cpu_builds and not version.local)
                if is_cpu and any(_is_this_platform(tag.platform) for tag in tags):
                    versions.add(version)
        return sorted(versions)


def wheel_sources(settings: RunnerSettings, uv: Uv, index: Index) -> list[CpuWheels]:
    """The operator's, pip's folders, and then PyTorch's index, unless the operator's index takes its place."""
    at, setting = partial(CpuWheels, settings, uv, index), settings.torch_source
    folders = [name for name in os.environ.get("PIP_FIND_LINKS", "").split() if "://" not in name]
    pips = [at(str(Path(folder).resolve())) for folder in folders]
    if setting and "://" in setting:
        return [at(setting), *pips]
    operators = [at(str(Path(setting).resolve()), has_only_cpu_builds=True)] if setting else []
    return [*operators, *pips, at(cpu_torch.INDEX)]


def _is_this_platform(name: str) -> bool:
    return name == "any" or (name.startswith(("linux", "manylinux")) and name.endswith(platform.machine()))


def _wheels_on(page: str) -> list[str]:
    """In a thread, since a socket's timeout holds for each of a host's addresses, and not for looking them up."""
    answer: Future[str] = Future()
    threading.Thread(target=_download, args=(page, answer), daemon=True).start()
    deadline = time.monotonic() + _ANSWER_SECONDS
    while not answer.done() and time.monotonic() < deadline:
        stopping.sleep(0.02)
    try:
        text = answer.result(timeout=0)
    except OSError as error:
        raise IndexUnreachable(f"The index of CPU wheels did not answer ({type(error).__name__}).") from error
    return sorted(set(_WHEEL_NAME.findall(unquote(html.unescape(text)))))


def _download(page: str, answer: Future[str]) -> None:
    import requests  # slow to import, and a cached environment needs no network

    try:
        response = requests.get(page, headers={"Accept": "text/html"}, timeout=_ANSWER_SECONDS, verify=authorities())
        if response.status_code != 404:
            response.raise_for_status()
        answer.set_result(response.text if response.ok else "")
    except OSError as error:
        answer.set_exception(error)
