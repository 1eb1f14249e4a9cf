"""Looks for a symptom in one build: a release, a commit or a working tree."""

import datetime

from repro_runners.environments import Release, Unbuilt, Unresolvable
from repro_runners.environments.choice import near
from repro_runners.model import CommitSource, Evidence, Reading, Sighting, Target
from repro_runners.search.bisection import runs_to_rule_out
from repro_runners.trials.runner import BudgetSpent

from .build_opener import BuildOpener


def look_for_symptom(builds: BuildOpener, target: Target, confirm: bool) -> Sighting:
    sighting = None
    for release in _releases(builds, target):
        try:
            found = _sight(builds, release, confirm)
        except Unbuilt as unbuilt:
            return sighting or _unread(str(unbuilt), unbuilt.log.text[-2000:] if unbuilt.log else "")
        except Unresolvable:
            continue
        except BudgetSpent as spent:
            return _unread("It was not run to the end", f"The budget of {spent} ran out.")
        if found.reading is not Reading.OTHER:
            return found
        sighting = sighting or found  # the first release is the nearer, so its failure says more
    return sighting or _unread("No release fits", "The package index has no release to run this on.")


def _releases(builds: BuildOpener, target: Target) -> list[Release]:
    source = builds.tree or target.commit or _of_version_1(target)
    if target.build and (release := builds.release(target.build.package, target.build.version)):
        return [release.under(source) if source else release]
    if source:
        return builds.bases(source)
    if target.build:
        return []
    return builds.published[-1:] if target.day is None else near(target.day, builds.published)


def _of_version_1(target: Target) -> CommitSource | None:
    if target.source is None:
        return None
    digest = target.source.sha256
    return CommitSource(id=digest, day=target.day or datetime.date.max, packages=target.source, native=digest)


def _sight(builds: BuildOpener, release: Release, confirm: bool) -> Sighting:
    witness = builds.witness
    # No control is run beside a working tree, so without the reporter's pins the symptom might only seem gone.
    with builds.jail(release, witness.pins if builds.tree else None) as jail:
        for _ in range(runs_to_rule_out(witness.shown_in, witness.missed_in) if confirm else 1):
            sighting = builds.look(jail, release)
            if sighting.reading is not Reading.ABSENT:
                break
    return sighting


def _unread(title: str, text: str) -> Sighting:
    return Sighting(reading=Reading.OTHER, failure=Evidence(title=title.removesuffix("."), text=text))
