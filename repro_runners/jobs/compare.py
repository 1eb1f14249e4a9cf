"""Looks for a symptom in one build: a release, or a commit's Python source on a release's native parts."""

import re
from dataclasses import dataclass

from repro_runners.environments import Release, Unresolvable
from repro_runners.model import Attachment, Evidence, Observation, Reading, Sighting, Step, StepResult, Target, Trial
from repro_runners.sandbox import Jail
from repro_runners.search.bisection import runs_to_rule_out
from repro_runners.trials.runner import BudgetSpent

from .build_opener import BuildOpener

# Outside the folders whose files count as a script's caches, and named so that sites read as they do in a release.
_OVERLAY = "/dev/shm/site-packages"


def look_for_symptom(builds: BuildOpener, target: Target, confirm: bool) -> Sighting:
    sighting = _unread("No release fits", "The package index has no release to run this on.")
    for release in _releases(builds, target):
        try:
            sighting = _sight(builds, release, target.source, confirm)
        except Unresolvable:
            continue
        except BudgetSpent as spent:
            return _unread("It was not run to the end", f"The budget of {spent} ran out.")
        if sighting.reading is not Reading.OTHER:
            break
    return sighting


def _releases(builds: BuildOpener, target: Target) -> list[Release]:
    if target.build:
        return list(filter(None, [builds.release(target.build.package, target.build.version)]))
    published = builds.published
    if target.day is None:
        return published[-1:]
    count = sum(release.day <= target.day for release in published)
    # A commit may already need what only the next release has.
    return published[max(count - 1, 0) : count + 1]


def _sight(builds: BuildOpener, release: Release, source: Attachment | None, confirm: bool) -> Sighting:
    witness, package = builds.witness, builds.toolchain.repository.python_source
    with builds.jail(release) as jail:
        overlaid = _Overlaid(jail, source, package) if source and package else None
        for _ in range(runs_to_rule_out(witness.shown_in, witness.missed_in) if confirm else 1):
            sighting = builds.look(overlaid or jail, release)
            if sighting.reading is not Reading.ABSENT:
                break
    return sighting.model_copy(update={"native_source": overlaid.native_source if overlaid else ""})


def _unread(title: str, text: str) -> Sighting:
    return Sighting(reading=Reading.OTHER, failure=Evidence(title=title, text=text))


@dataclass
class _Overlaid:
    """A jail in which each trial first unpacks a commit, and imports the package from there."""

    jail: Jail
    source: Attachment
    package: str
    native_source: str = ""

    def run(self, trial: Trial) -> Observation:
        laying = Step(
            argv=("python3", "-I", "/probe/reprobot_probe/overlay.py", self.source.name, self.package, _OVERLAY)
        )
        script = trial.script.with_steps((laying, *map(_importing_overlay, trial.script.steps)))
        whole = trial.model_copy(update={"script": script, "attachments": (*trial.attachments, self.source)})
        laid, *steps = self.jail.run(whole).steps
        if not (laid.passed and re.fullmatch(r"[0-9a-f]{64}\n", laid.stdout)):
            # The steps ran on the release itself, which must never pass for the commit.
            unlaid = StepResult(ending="limit", detail="the commit could not be unpacked", stderr=laid.stderr[-2000:])
            return Observation(steps=(unlaid,) * len(steps))
        self.native_source = laid.stdout.strip()
        return Observation(steps=tuple(steps))


def _importing_overlay(step: Step) -> Step:
    path = ":".join(filter(None, [_OVERLAY, step.env.get("PYTHONPATH")]))
    return step.model_copy(update={"env": step.env | {"PYTHONPATH": path}})
