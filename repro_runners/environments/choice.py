"""Chooses the releases to try for a report."""

import datetime
import re
from dataclasses import dataclass, replace

from packaging.version import InvalidVersion, Version

from repro_runners.model import CommitSource, code

from .from_source.working_tree import WorkingTree
from .index import Release
from .origins import NoWheel

_VARIANT = re.compile(r"cpu|cu\d+")
"""The local part of a version that says what a release was built for, and not that its source differs."""
_UPLOAD_DELAY = datetime.timedelta(days=14)


@dataclass(frozen=True)
class Choice:
    releases: list[Release]
    """In the order to try them; a later one is tried only if the earlier does not show the symptom."""
    remark: str = ""
    reporter_is_ahead: bool = False
    """The reporter's build is newer than any we have, so a passing run proves nothing."""
    is_later: bool = False
    """The reporter's release cannot be installed, so an old API is ported and old pins are dropped."""


def choose(releases: list[Release], named: str | None, date: datetime.date | None) -> Choice:
    stable = [release for release in releases if not release.nightly]
    choice = _among(stable, named, date)
    nightly = max((release for release in releases if release.nightly), default=None)
    if nightly is None:
        return choice
    if choice.reporter_is_ahead or not stable:
        version = _parse(named)
        ahead = version is not None and Version(version.base_version) > Version(nightly.version.base_version)
        return Choice([nightly], "The nightly build was used, as the nearest to the reporter's.", ahead)
    # With no version named and no later release, the nightly is the next one.
    return (
        replace(choice, releases=[*choice.releases, nightly])
        if not named and len(choice.releases) == 1 and not choice.is_later
        else choice
    )


def is_settled(releases: list[Release], named: str | None, date: datetime.date | None) -> bool:
    """Whether a release that is not in the list yet would leave the choice as it is."""
    if named:
        return any(release.version == _parse(named) for release in releases)
    return date is not None and any(release.day > date for release in published(releases))


def published(releases: list[Release]) -> list[Release]:
    """The releases that a history is told in, oldest first: one for each version, and no candidates."""
    return list({release.version: release for release in _final([r for r in releases if not r.nightly])}.values())


def near(day: datetime.date, releases: list[Release]) -> list[Release]:
    """Of published releases, the latest of that day and the next: a commit may need what only the next one has."""
    count = sum(release.day <= day for release in releases)
    return releases[max(count - 1, 0) : count + 1]


def bases_for(
    source: CommitSource | WorkingTree, package: str, releases: list[Release], is_built: bool
) -> list[Release]:
    """`source` with the dependencies of each release worth trying. `is_built` if it needs no wheel's library."""
    stable = published(releases)
    if stable and not (is_built and source.day < stable[0].day):
        return [release.under(source) for release in near(source.day, stable)]
    # By the month, so that the commits of a bisection share an environment.
    return [Release(Version("0"), package, source.day.replace(day=1), origin=NoWheel()).under(source)]


def _final(releases: list[Release]) -> list[Release]:
    """An operator's own build counts, whatever its version looks like, and so do snapshots where there is no other."""
    final = [r for r in releases if r.origin or not (r.version.is_prerelease or r.yanked)]
    return final if any(release.origin is None for release in final) else releases


def _among(releases: list[Release], named: str | None, date: datetime.date | None) -> Choice:
    final = _final(releases)
    if not final:
        return Choice([])
    if version := _parse(named):
        # Where every wheel is a dated snapshot, a version names several, and the day chooses among them.
        snapshots = [r for r in final if r.version.is_devrelease and r.version.base_version == version.public]
        if snapshots:
            return Choice(_around(snapshots, date) or snapshots[:1])
        return _by_version(releases, final, version, date)
    if around := _around(final, date):
        return Choice(around)
    return Choice(final[:1], _later_remark("the report", final[0]), is_later=True)


def _around(releases: list[Release], date: datetime.date | None) -> list[Release]:
    """The latest of that day and the next: reporters run unreleased code, which the next is the first to hold."""
    published = [release for release in releases if date is None or release.day <= date][-1:]
    return published + [release for release in releases if published and release > published[0]][:1]


def _by_version(releases: list[Release], final: list[Release], version: Version, date: datetime.date | None) -> Choice:
    if len(version.release) == 2 and version.public == version.base_version:  # "0.58" is any 0.58.x
        series = [release for release in final if release.version.release[:2] == version.release]
        if series:
            return Choice(list(dict.fromkeys([series[0], series[-1]])))
    exact = [release for release in releases if release.version == Version(version.public)]
    if exact and not version.local:
        # A build from source has the next release's number, and that release may have the fix.
        is_ahead = date is not None and not exact[0].origin and exact[0].day > date + _UPLOAD_DELAY
        if is_ahead and (before := _around(final, date)[:1]):
            remark = f"{exact[0].package} {version} came out after the report, so the reporter's build is another."
            return Choice([*exact, *before], remark)
        return Choice(exact)
    # A build from source lies between two releases.
    earlier = exact or [release for release in final if release.version < version][-1:]
    later = [release for release in final if release.version > version][:1]
    if not earlier:
        if later[0].version.release[:2] != version.release[:2]:
            return Choice(later, _later_remark(code(version), later[0]), is_later=True)
        return Choice(later, _nearest_remark(version))
    nearest = sorted(earlier + later, key=lambda release: release.version != Version(version.base_version))
    return Choice(nearest, _nearest_remark(version), not later)


def _later_remark(what: str, release: Release) -> str:
    return f"The oldest {release.package} that the bot runs is {release.version}, which is later than {what}."


def _nearest_remark(version: Version) -> str:
    return f"The bot has no wheel of {code(version)}, so it ran a release near that."


def _parse(text: str | None) -> Version | None:
    try:
        version = Version(text or "")
    except InvalidVersion:
        return None
    is_variant = not version.is_devrelease and _VARIANT.fullmatch(version.local or "")
    return Version(version.public) if is_variant else version
