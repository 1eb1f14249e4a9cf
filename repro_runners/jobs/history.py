"""Which release brought a symptom, which took it away, and whether the newest still has it."""

import contextlib
from collections.abc import Sequence

from repro_runners.environments import Release
from repro_runners.experiments.passes.between_builds import first_differing_pass
from repro_runners.model import Build, Change, History, Mark, PassRun, Reading
from repro_runners.search.bisection import Stop, find_boundary, runs_to_rule_out
from repro_runners.symptoms import restore
from repro_runners.trials.runner import BudgetSpent, Run
from repro_runners.trials.watching import watched, with_passes

from .build_opener import BuildOpener
from .repository_tests import revision_of
from .sighting import trial_of

_MAX_SKIPS = 4
"""Each costs an environment, and releases that cannot run a script come in long runs."""


def release_history(builds: BuildOpener) -> History:
    diagnosed = builds.diagnosed
    if diagnosed is None:
        return History(remark="The build that showed it is no longer on offer.")
    return _ReleaseSearch(builds, diagnosed).history()


class _ReleaseSearch:
    def __init__(self, builds: BuildOpener, diagnosed: Release) -> None:
        self._builds, self._diagnosed, self._witness = builds, diagnosed, builds.witness
        self._readings: dict[Release, list[Reading]] = {}
        self._was_cut_short = False

    def history(self) -> History:
        diagnosed, published = self._diagnosed, self._builds.published
        here = self._settle(diagnosed)
        if self._builds.lacks_source:
            return History(remark="The releases were not searched: the commit's native build could not be had.")
        if here is None or here.reading is not Reading.SHOWN:
            return History(remark="The releases were not searched: with its own day's dependencies, it did not recur.")
        older, newer = self._on_either_side()
        nightly = max((release for release in self._builds.releases if release.nightly), default=None)
        latest, in_nightly = (self._settle(release) for release in (published[-1] if published else None, nightly))
        went = None
        if newer and not (latest and latest.reading is Reading.SHOWN):
            went = self._change([*reversed(newer), diagnosed], is_fix=True)
        came = self._change([*older, diagnosed]) if older else None
        return History(
            first_bad=came.after.version if came and came.is_exact and not came.after.is_commit else None,
            fixed_in=went.after.version if went and went.is_exact else None,
            came=came,
            went=went,
            latest=latest,
            nightly=in_nightly,
            releases=tuple(map(self._mark, [*older, diagnosed, *newer])),
            remark="The search of the releases ran out of time or runs." if self._was_cut_short else "",
        )

    def _on_either_side(self) -> tuple[list[Release], list[Release]]:
        diagnosed, published = self._diagnosed, self._builds.published
        if (commit := diagnosed.commit) is None:
            later = [release for release in published if release.version > diagnosed.version]
            return [one for one in published if one.version < diagnosed.version], [] if diagnosed.nightly else later
        # A later release may be from a branch that never had the commit, and so cannot have fixed what it shows.
        repository = self._builds.toolchain.repository
        newer = [
            release
            for release in published
            if (
                release.day > commit.day
                if repository.revision
                else repository.tag.format(release.version) in commit.later_tags
            )
        ]
        return [release for release in published if release.day <= commit.day and release not in newer], newer

    def _settle(self, release: Release | None) -> Mark | None:
        if release is None:
            return None
        try:
            while self._is_open(release):
                self._read(release)
        except Stop:
            return None
        return self._mark(release)

    def _is_open(self, release: Release) -> bool:
        readings = self._readings.get(release, [])
        needed = runs_to_rule_out(self._witness.shown_in, self._witness.missed_in)
        return len(readings) < needed and set(readings) <= {Reading.ABSENT}

    def _read(self, release: Release) -> Reading:
        if release not in self._readings:
            self._builds.progress(f"Trying {release.package} {release.name}")
        try:
            reading = self._builds.read(release)
        except BudgetSpent:
            self._was_cut_short = True
            raise Stop from None
        self._readings.setdefault(release, []).append(reading)
        return reading

    def _change(self, releases: Sequence[Release], is_fix: bool = False) -> Change | None:
        """`releases` lead up to the diagnosed one, from either side."""
        unused = {release: list(self._readings.get(release, ())) for release in releases}

        def read(index: int) -> Reading:
            earlier = unused.get(releases[index])
            return earlier.pop() if earlier else self._read(releases[index])

        # Near boundaries first: a bug may live in one release, and a far one may belong to another bug.
        weights = [(len(releases) - index) ** -1.5 for index in range(len(releases))]
        weights[0] += 0.3
        witness = self._witness
        boundary = find_boundary(weights, read, witness.shown_in, witness.missed_in, max_skips=_MAX_SKIPS)
        if boundary is None or boundary.good is None:
            return None
        before, after = releases[boundary.good], releases[boundary.bad]
        before, after = (after, before) if is_fix else (before, after)
        # Between a commit that is older than every wheel and the first of them, releases were made too.
        is_exact = boundary.bad - boundary.good == 1 and before.has_wheel
        change = Change(before=self._build(before), after=self._build(after), is_exact=is_exact)
        if found := first_differing_pass(self._passes(before), self._passes(after), self._builds.toolchain):
            hunk = found[1].evidence(f"in {change.before.name} (-) and in {change.after.name} (+)")
            return change.model_copy(update={"first_pass": found[0], "hunk": hunk})
        return change

    def _passes(self, release: Release) -> tuple[PassRun, ...]:
        """None unless a watched run reads as the plain ones did, since watching may disturb."""
        builds, toolchain = self._builds, self._builds.toolchain
        trial, symptom = trial_of(self._witness, builds.script), restore(self._witness, toolchain)
        with contextlib.suppress(BudgetSpent), builds.jail(release) as jail:
            run = Run(builds.runner(jail))
            if symptom.check(watched(trial, toolchain), run) is self._mark(release).reading:
                return with_passes(trial, run, toolchain).steps[-1].passes
        return ()

    def _build(self, release: Release) -> Build:
        builds, version = self._builds, str(release.version)
        if release.commit:
            return Build(package=release.package, version=version, revision=release.commit.id[:40], is_commit=True)
        try:
            with builds.jail(release) as jail:
                revision = revision_of(builds.toolchain, version, builds.runner(jail))
        except BudgetSpent:
            revision = None
        return Build(package=release.package, version=version, revision=revision)

    def _mark(self, release: Release) -> Mark:
        readings = self._readings.get(release, [])
        order = (Reading.SHOWN, Reading.OTHER, Reading.ABSENT)
        name = release.commit.id[:8] if release.commit else str(release.version)
        return Mark(version=name, reading=next((one for one in order if one in readings), None))
