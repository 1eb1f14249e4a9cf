"""From a Job to an Outcome: which releases and scripts to try, within what budget."""

import contextlib
import functools
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from . import source
from .attached_paths import relocate
from .environments import Builder, Built, Release, Request, Unresolvable
from .environments.choice import choose
from .experiments.baseline import Baseline
from .experiments.obstacles import Obstacle
from .experiments.plan import find_causes
from .experiments.tools.by_hand import install_commands
from .experiments.tools.lab import Budget, BudgetSpent, Lab, Progress
from .experiments.verdict import Attempt, blocked, conclude
from .model import Complaint, Environment, Job, Kind, Outcome, Script, code
from .porting import port
from .settings import RunnerSettings
from .toolchains import TOOLCHAINS


def investigate(job: Job, settings: RunnerSettings, progress: Progress = lambda message: None) -> Outcome:
    """Raises RunnerError if the machinery fails. Whatever the script does ends in a verdict."""
    return _Diagnosis(job, settings, progress).run()


@dataclass
class _Diagnosis:
    job: Job
    settings: RunnerSettings
    progress: Progress

    def __post_init__(self) -> None:
        self.repro = self.job.repro
        self.toolchain = TOOLCHAINS[self.repro.toolchain]
        self.builder = Builder(self.settings)
        self.budget = Budget(self.job.seconds, self.job.runs)
        named = self.repro.versions.get(self.toolchain.package)
        self.choice = choose(self.builder.releases(self.toolchain), named, self.repro.date)

    def run(self) -> Outcome:
        attempts: list[Attempt] = []
        for release in self.choice.releases:
            attempts.append(self._on_release(release))
            if attempts[-1].final:
                break
        if not attempts:
            reason = f"The package index has no wheel of {code(self.toolchain.package)} for this machine."
            attempts.append(blocked(Obstacle(reason)))
        best = max(attempts, key=lambda attempt: attempt.rank)
        others = [attempt.as_remark() for attempt in attempts if attempt is not best]
        remarks = (*best.findings.remarks, *self.repro.remarks, self.choice.remark, *others)
        findings = best.updated(remarks=tuple(filter(None, remarks)), runs=self.budget.used).findings
        return Outcome(findings=findings, needs=best.needs)

    def _on_release(self, release: Release) -> Attempt:
        self.progress(f"Preparing {release.package} {release.version}")
        readings = [self._readings(script, release) for script in self.repro.scripts]
        sources = (text for scripts in readings for script in scripts for text in script.sources)
        imports = frozenset(name for text in sources for name in source.modules_used(text))
        allowed = set() if self.choice.is_later else self.toolchain.pinnable - {release.package}
        named = {name: version for name, version in self.repro.versions.items() if name in allowed}
        of_the_day = Request(self.toolchain, release, imports, {}, self.repro.python)
        if not named:
            return self._attempt(of_the_day, readings) or _no_wheels(release)
        theirs = self._attempt(replace(of_the_day, pins=named), readings)
        if theirs and (theirs.ran_through or theirs.needs):
            return theirs
        # pip lets a user break a release's own bounds, and that may be the very fault.
        if theirs is None and (self.repro.claim.errors or Complaint.CRASHES in self.repro.claim.complaints):
            forced = self._attempt(replace(of_the_day, pins=named, forced=True), readings)
            if forced and any(cause.kind is Kind.BAD_ENVIRONMENT for cause in forced.findings.causes):
                return forced
        ours = self._attempt(of_the_day, readings)
        if ours is None or (theirs and not ours.ran_through):
            return theirs or _no_wheels(release)
        versions = code(" ".join(f"{name}=={version}" for name, version in named.items()))
        return ours.remarking(
            f"The script could not be run with {versions}, so the release's own day's versions were used."
        )

    def _attempt(self, request: Request, readings: list[list[Script]]) -> Attempt | None:
        """None if there is no such environment."""
        try:
            with self.builder.open(request) as built:
                return self._in_environment(request, built, readings)
        except Unresolvable:
            return None

    @contextlib.contextmanager
    def _lab_with(self, request: Request, pins: Mapping[str, str]) -> Iterator[tuple[Lab, dict[str, str]]]:
        with self.builder.open(replace(request, pins=pins, forced=request.forced and bool(pins))) as built:
            yield Lab(built.jail, self.budget, self.settings.parallel_trials), built.packages

    def _readings(self, script: Script, release: Release) -> list[Script]:
        """A script as typed, and then as ported, in case the first stumbles over an old API."""
        script = relocate(script) if self.repro.attachments else script
        ported = port(script, self.toolchain, release.version)
        return [ported] if self.choice.is_later or ported is script else [script, ported]

    def _in_environment(self, request: Request, built: Built, readings: list[list[Script]]) -> Attempt:
        environment = Environment(
            toolchain=self.toolchain.name,
            version=str(request.release.version),
            python=built.python,
            packages=built.packages,
            device="compile-only" if self.toolchain.compiles_for_gpu else "cpu",
        )
        attempts = []
        for scripts in readings:
            for script in scripts:
                lab = Lab(built.jail, self.budget, self.settings.parallel_trials)
                attempt = self._with_script(lab, script, request, built)
                attempts.append(attempt.updated(adaptations=script.adaptations, table=lab.table()))
                if attempts[-1].ran_through or attempts[-1].final:
                    break
            if attempts[-1].findings.verdict == "reproduced":
                break
        best = max(attempts, key=lambda attempt: attempt.rank)
        return best.updated(environment=environment, install=install_commands(environment))

    def _with_script(self, lab: Lab, script: Script, request: Request, built: Built) -> Attempt:
        self.progress("Running the script as reported")
        try:
            case = Baseline(lab, self.toolchain, self.repro).establish(script, self.settings.trial_seconds)
        except BudgetSpent as spent:
            return blocked(Obstacle(f"The investigation's budget of {spent} was spent before the script was judged."))
        if isinstance(case, Obstacle):
            return blocked(case, script)
        case.pins = {name: built.packages[name] for name in request.pins if name in built.packages}
        case.lab_with = functools.partial(self._lab_with, replace(request, python=built.python.rpartition(".")[0]))
        causes, spent_budget = find_causes(case, self.progress)
        return conclude(case, causes, self.choice.reporter_is_ahead, spent_budget)


def _no_wheels(release: Release) -> Attempt:
    reason = f"{release.package} {release.version} has no set of wheels for any Python on this runner."
    return blocked(Obstacle(reason, other_release_may_help=True))
