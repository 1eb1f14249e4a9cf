"""What `reprobot env` does. Each function returns the text to print."""

import datetime
from collections.abc import Callable, Sequence

from packaging.version import Version

from repro_runners import sandbox
from repro_runners.environments import Builder, EnvironmentSpec, Release, Unresolvable, eviction
from repro_runners.environments.disk_use import DiskUse
from repro_runners.environments.store import slots
from repro_runners.errors import RunnerError
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

from .formatting import cache_summary, describe, size, table

_NIGHTLY = "nightly"


def listing(settings: RunnerSettings) -> str:
    use = DiskUse(settings)
    rows = []
    for slot in reversed(slots(settings.environments_dir)):
        if not slot.folder.exists():
            continue
        manifest = slot.manifest
        notes = ["in use"] * slot.in_use
        if manifest is None:
            notes.append("unfinished")
        elif manifest.warm_up_failure:
            notes.append(f"warm-up failed: {manifest.warm_up_failure}")
        python = manifest.python.version if manifest else "-"
        used = f"{datetime.datetime.fromtimestamp(slot.last_used):%Y-%m-%d %H:%M}" if manifest else "-"
        sizes = size(use.size(slot.folder)), size(use.unshared(slot.folder))
        rows.append((slot.folder.name, python, *sizes, used, "; ".join(notes)))
    heading = ("ENVIRONMENT", "PYTHON", "SIZE", "UNSHARED", "LAST USED", "NOTES")
    return f"{table([heading, *rows]) if rows else 'No environments.'}\nCache: {cache_summary(use.total, settings)}"


def build(
    settings: RunnerSettings,
    name: str,
    version: str | None,
    *,
    package: str | None,
    python: str | None,
    imports: Sequence[str],
    progress: Callable[[str], None],
) -> str:
    if name not in TOOLCHAINS:
        raise RunnerError(f"There is no toolchain {name!r}. Choose one of: {', '.join(sorted(TOOLCHAINS))}.")
    sandbox.check()
    builder, toolchain = Builder(settings), TOOLCHAINS[name]
    releases = [release for release in builder.releases(toolchain) if package in (None, release.package)]
    request = EnvironmentSpec(toolchain, _pick(releases, package or name, version), frozenset(imports), python=python)
    if unlisted := request.imports - request.listed_imports(settings.extra_packages).keys():
        raise RunnerError(f"{min(unlisted)!r} is not on the list of {name}. Add it to REPROBOT_EXTRA_PACKAGES.")
    title = f"{request.release.package} {request.release.version}"
    progress(f"Preparing {describe(request.release)}")
    try:
        with builder.open(request) as built:
            if built.warm_up_failure:
                raise RunnerError(
                    f"{title} was built, but its warm-up failed ({built.warm_up_failure}). "
                    "Run `reprobot doctor`, or try another version."
                )
            return f"{title} is ready on Python {built.python}."
    except Unresolvable as error:
        raise RunnerError(
            f"{title} cannot be installed ({str(error)[:300]}). Install a Python that it has wheels for, "
            "or try another version."
        ) from error


def prune(settings: RunnerSettings, idle_days: float) -> str:
    before = DiskUse(settings).total
    lines = [f"Removed {name}" for name in eviction.prune(settings, idle_days * eviction.DAY)]
    lines += [f"Kept {slot.folder.name}, which is in use" for slot in slots(settings.environments_dir) if slot.in_use]
    after = DiskUse(settings).total
    return "\n".join([*lines, f"Freed {size(max(0, before - after))}. Cache: {cache_summary(after, settings)}"])


def _pick(releases: list[Release], name: str, version: str | None) -> Release:
    if version == _NIGHTLY:
        if nightlies := [release for release in releases if release.nightly]:
            return nightlies[-1]
        raise RunnerError(f"No nightly of {name} is to be had. Register one in REPROBOT_BUILDS_FILE, and run `doctor`.")
    if not releases:
        raise RunnerError(f"{name} has no wheel for this machine. Check REPROBOT_INDEX_URL, or register a build.")
    if version is None:
        final = [r for r in releases if not (r.nightly or r.yanked or r.version.is_prerelease)]
        return (final or releases)[-1]
    try:
        return max((r for r in releases if r.version == Version(version)), key=lambda r: (not r.nightly, r))
    except ValueError:  # no such version, or not a version at all
        latest = ", ".join(list(dict.fromkeys(str(release.version) for release in releases))[-5:])
        raise RunnerError(f"{name} has no release {version!r}. Choose another; the latest are {latest}.") from None
