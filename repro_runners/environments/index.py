"""Lists a package's releases that have a wheel for this machine, from the index's JSON API (PEP 691, PEP 700)."""

import datetime
import hashlib
import json
import os
import platform
import time
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from packaging.tags import Tag
from packaging.utils import InvalidWheelFilename, parse_wheel_filename
from packaging.version import Version

from repro_runners.errors import IndexUnreachable, RunnerError
from repro_runners.files import checked
from repro_runners.model import CommitSource

from .from_source.working_tree import WorkingTree
from .origins import NoWheel, Origin

FRESH_SECONDS = 3600
_EMPTY_SECONDS = 60
OLDEST_PYTHON = 8
"""The minor version that the probe is written for."""


@dataclass(frozen=True, order=True)
class Release:
    version: Version
    package: str
    day: datetime.date
    yanked: bool = False
    nightly: bool = False
    origin: Origin | None = field(default=None, compare=False, repr=False)
    """None for a release of the package index."""
    source: CommitSource | WorkingTree | None = field(default=None, compare=False, repr=False)
    """What takes the place of the compiler's own files."""
    source_name: str = ""

    @property
    def name(self) -> str:
        """As it follows a toolchain's name."""
        if self.source:
            return self.source_name if self.commit else f"in {self.source_name}"
        kind = "the nightly" if self.nightly else "the operator's build"
        return f"{self.version} ({kind})" if self.origin else str(self.version)

    @property
    def commit(self) -> CommitSource | None:
        return self.source if isinstance(self.source, CommitSource) else None

    @property
    def has_wheel(self) -> bool:
        return not isinstance(self.origin, NoWheel)

    def under(self, source: CommitSource | WorkingTree) -> "Release":
        return replace(self, source=source, source_name=source.name)


@dataclass(frozen=True)
class Index:
    url: str
    cache_dir: Path

    def releases(self, package: str, max_age: float = FRESH_SECONDS) -> list[Release]:
        """Oldest first. The index is asked only if the saved list is over `max_age` seconds old."""
        uploads: dict[Version, list[tuple[datetime.date, bool]]] = defaultdict(list)
        for file in self._files(package, max_age):
            try:
                _, version, _, tags = parse_wheel_filename(file["filename"])
            except InvalidWheelFilename:
                continue
            if file.get("upload-time") and any(map(_runs_here, tags)):
                uploads[version].append(
                    (datetime.date.fromisoformat(file["upload-time"][:10]), bool(file.get("yanked")))
                )
        return sorted(
            Release(version, package, min(day for day, _ in files), all(yanked for _, yanked in files))
            for version, files in uploads.items()
        )

    def _files(self, package: str, max_age: float) -> list[dict[str, Any]]:
        url = f"{self.url.rstrip('/')}/{package}/"
        path = self.cache_dir / "index" / f"{package}-{hashlib.sha256(url.encode()).hexdigest()[:12]}.json.gz"
        saved: list[dict[str, Any]] | None = json.loads(checked.kept(path) or "null")
        if saved is not None and time.time() - path.stat().st_mtime <= (max_age if saved else _EMPTY_SECONDS):
            return saved
        try:
            files = _download(url)
        except (OSError, ValueError, KeyError, TypeError) as error:
            if saved is not None:  # an old list is better than none
                return saved
            raise IndexUnreachable(
                f"The package index gave no JSON list of {package}'s files ({type(error).__name__}). "
                "Check the network and REPROBOT_INDEX_URL."
            ) from error
        if saved and not files:  # a mirror's 404 may pass
            return saved
        if files and not any(file["upload-time"] for file in files):
            raise RunnerError(
                f"The package index gives no upload times for {package}, and versions are chosen by their day. "
                "Set REPROBOT_INDEX_URL to one that does (PEP 700)."
            )
        checked.keep(path, json.dumps(files).encode())
        return files


def authorities() -> str | bool:
    """For requests' `verify`. uv reads the second variable."""
    return os.environ.get("REQUESTS_CA_BUNDLE") or os.environ.get("SSL_CERT_FILE") or True


def _download(url: str) -> list[dict[str, Any]]:
    import requests  # slow to import, and a cached environment needs no network

    answer = requests.get(
        url, headers={"Accept": "application/vnd.pypi.simple.v1+json"}, timeout=60, verify=authorities()
    )
    if answer.status_code == 404:
        return []
    answer.raise_for_status()
    wheels = [file for file in answer.json()["files"] if file["filename"].endswith(".whl")]
    return [{key: file.get(key) for key in ("filename", "upload-time", "yanked")} for file in wheels]


def _runs_here(tag: Tag) -> bool:
    fits = tag.platform == "any" or (tag.platform.startswith("manylinux") and tag.platform.endswith(platform.machine()))
    minor = tag.interpreter.removeprefix("cp3")
    return fits and (tag.abi in ("none", "abi3") or (minor.isdigit() and int(minor) >= OLDEST_PYTHON))
