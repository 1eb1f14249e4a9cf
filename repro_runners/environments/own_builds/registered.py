"""Turns the entries of the operator's file into releases."""

from dataclasses import dataclass

from packaging.version import Version

from repro_runners.environments.index import Release
from repro_runners.environments.origins import NightlyIndex, NoWheel, Origin, ReadyEnvironment, WheelFolder
from repro_runners.environments.uv import Uv
from repro_runners.environments.wheel_folder import wheels_in

from . import nightly_index, ready
from .builds_file import BadBuild, Nightly, OwnBuild


@dataclass(frozen=True)
class Offer:
    release: Release | None
    problem: str | None = None
    """A nightly source may be empty or down for a while, which must not stop triage on other releases."""


def offer(entry: OwnBuild | Nightly, uv: Uv, fresh: bool = False) -> Offer:
    """Raises BadBuild if a fixed build is not what its entry says."""
    if isinstance(entry, OwnBuild):
        package, origin = _locate(entry)
        return Offer(Release(Version(entry.version), package, entry.date, origin=origin))
    if entry.wheels:
        wheels = [wheel for wheel in wheels_in(entry.wheels) if wheel.package in entry.packages]
        if not wheels:
            return Offer(None, f"{entry.wheels} has no wheel of {' or '.join(entry.packages)}")
        last = wheels[-1]
        return Offer(Release(last.version, last.package, last.day, nightly=True, origin=WheelFolder(entry.wheels)))
    assert entry.index
    answer = nightly_index.look(uv, entry.index, entry.packages, fresh)
    if (seen := answer.newest) is None:
        return Offer(None, answer.problem)
    release = Release(Version(seen.version), seen.package, seen.day, nightly=True, origin=NightlyIndex(entry.index))
    return Offer(release, answer.problem)


def fingerprint(origin: Origin) -> list[object]:
    """Changes when the operator replaces a build in place, so that its environment is made again."""
    match origin:
        case WheelFolder(path):
            return [str(path), *((wheel.path.name, wheel.size, wheel.modified) for wheel in wheels_in(path))]
        case ReadyEnvironment(path):
            return [str(path), ready.read(path).modified]
        case NightlyIndex(url):
            return [url]
        case NoWheel():
            return []


def _locate(build: OwnBuild) -> tuple[str, Origin]:
    names = " or ".join(build.packages)
    if build.environment:
        installed = ready.read(build.environment).packages
        for package in build.packages:
            if package in installed:
                return package, ReadyEnvironment(build.environment)
        raise BadBuild(f"{build.environment} does not have {names}. Install it, or set `package` to its name there.")
    assert build.wheels
    if not build.wheels.is_dir():
        raise BadBuild(f"{build.wheels} is not a folder. Correct `wheels`.")
    wheels = wheels_in(build.wheels)
    for wheel in wheels:
        if wheel.package in build.packages and wheel.is_of(Version(build.version)):
            return wheel.package, WheelFolder(build.wheels)
    found = ", ".join(sorted({f"{wheel.package} {wheel.version}" for wheel in wheels})[:8]) or "none"
    raise BadBuild(
        f"{build.wheels} has no wheel of {names} {build.version} (it has {found}). Correct `version` or `package`."
    )
