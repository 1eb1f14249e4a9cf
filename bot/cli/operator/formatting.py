"""How the operator's commands write sizes, tables and sources."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from repro_runners.environments import Release
from repro_runners.environments.origins import NightlyIndex, ReadyEnvironment, WheelFolder
from repro_runners.settings import RunnerSettings


def size(count: float) -> str:
    unit, scale = ("GB", 1e9) if count >= 1e9 else ("MB", 1e6) if count >= 1e6 else ("kB", 1e3)
    return f"{count / scale:.1f} {unit}"


def cache_summary(total: int, settings: RunnerSettings) -> str:
    return f"{size(total)} of {size(settings.cache_bytes)} in {settings.cache_dir}"


def table(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)


def public_url(url: str) -> str:
    """With no user, password or query."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def describe(release: Release) -> str:
    name = f"{release.package} {release.version} ({'nightly, ' if release.nightly else ''}{release.day})"
    match release.origin:
        case WheelFolder(path):
            return f"{name} from the wheels in {path}"
        case ReadyEnvironment(path):
            return f"{name} from the environment {path}"
        case NightlyIndex(url):
            return f"{name} from {public_url(url)}"
    return name
