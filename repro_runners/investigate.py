"""From a Job to an Outcome: which releases and scripts to try, within what budget."""

from dataclasses import dataclass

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
from .model import Environment, Job, Outcome, Script, code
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
        package = self.toolchain.package
        releases = [found for found in self.builder.index.releases(package) if found.version >= self.toolchain.oldest]
        self.choice = choose(releases, self.repro.versions.get(package), self.repro.date)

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
        for pins in [named, {}] if named else [{}]:
            request = Request(self.toolchain, release, imports, pins, self.repro.python)
            try:
                with self.builder.open(request) as built:
                    attempt = self._in_environment(request, built, readings)
            except Unresolvable:
                continue
            if pins == named:
                return attempt
            theirs = code(" ".join(f"{name}=={version}" for name, version in named.items()))
            return attempt.remarking(
                f"{theirs} cannot be installed with this release; its own day's versions were used."
            )
        reason = f"{release.package} {release.version} has no set of wheels for any Python on this runner."
        return blocked(Obstacle(reason, other_release_may_help=True))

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
                attempts.append(
                    self._with_script(lab, script).updated(adaptations=script.adaptations, table=lab.table())
                )
                if attempts[-1].ran_through or attempts[-1].final:
                    break
            if attempts[-1].findings.verdict == "reproduced":
                break
        best = max(attempts, key=lambda attempt: attempt.rank)
        return best.updated(environment=environment, install=install_commands(environment))

    def _with_script(self, lab: Lab, script: Script) -> Attempt:
        self.progress("Running the script as reported")
        try:
            case = Baseline(lab, self.toolchain, self.repro).establish(script, self.settings.trial_seconds)
        except BudgetSpent as spent:
            return blocked(Obstacle(f"The investigation's budget of {spent} was spent before the script was judged."))
        if isinstance(case, Obstacle):
            return blocked(case, script)
        causes, spent_budget = find_causes(case, self.progress)
        return conclude(case, causes, self.choice.reporter_is_ahead, spent_budget)
