"""Chooses the releases to try for a report."""

import datetime
from dataclasses import dataclass

from packaging.version import InvalidVersion, Version

from ..model import code
from .index import Release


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
    final = [r for r in releases if not r.version.is_prerelease and not r.yanked] or releases
    if not final:
        return Choice([])
    if version := _parse(named):
        return _by_version(releases, final, version)
    date = date or datetime.date.max
    published = [release for release in final if release.day <= date]
    if not published:
        return Choice(final[:1], _later_remark("of the report's day", final[0]), is_later=True)
    # Reporters run unreleased code, so the next release may be the first to hold it.
    return Choice([published[-1], *[release for release in final if release > published[-1]][:1]])


def _by_version(releases: list[Release], final: list[Release], version: Version) -> Choice:
    if len(version.release) == 2 and version.public == version.base_version:  # "0.58" is any 0.58.x
        series = [release for release in final if release.version.release[:2] == version.release]
        if series:
            return Choice(list(dict.fromkeys([series[0], series[-1]])))
    exact = [release for release in releases if release.version == Version(version.public)]
    if exact and not version.local:
        return Choice(exact)
    # A build from source lies between two releases.
    earlier = exact or [release for release in final if release.version < version][-1:]
    later = [release for release in final if release.version > version][:1]
    if not earlier:
        if later[0].version.release[:2] != version.release[:2]:
            return Choice(later, _later_remark(f"as old as {code(version)}", later[0]), is_later=True)
        return Choice(later, f"No wheel of {code(version)} exists; the nearest release was used.")
    nearest = sorted(earlier + later, key=lambda release: release.version != Version(version.base_version))
    return Choice(nearest, f"No wheel of {code(version)} exists; the nearest release was used.", not later)


def _later_remark(what: str, release: Release) -> str:
    return f"No release {what} can be installed, so the verdict is about a later one, {release.version}."


def _parse(text: str | None) -> Version | None:
    try:
        return Version(text or "")
    except InvalidVersion:
        return None
