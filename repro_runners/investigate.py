"""From a Job to an Outcome: which releases and experiments, in what order, within what budget."""

from collections.abc import Callable
from dataclasses import dataclass

from . import source
from .environments import Builder, Built, Release, Request, Unresolvable
from .environments.choice import Choice, choose
from .experiments.baseline import Baseline
from .experiments.cache import stale_cache
from .experiments.failing_pass import failing_pass
from .experiments.obstacles import Obstacle
from .experiments.switch_changes_ir import switch_changes_ir
from .experiments.switch_crashes import switch_crashes
from .experiments.tools.by_hand import install_commands
from .experiments.tools.case import Case
from .experiments.tools.lab import Budget, BudgetSpent, Lab, Progress
from .experiments.verdict import Attempt, blocked, conclude
from .model import Cause, Environment, Job, Outcome, Script, code
from .settings import RunnerSettings
from .toolchains import TOOLCHAINS

# The first cause that is measured ends the search.
_EXPERIMENTS: dict[str, Callable[[Case], Cause | None]] = {
    "Comparing empty and used caches": stale_cache,
    "Turning the reporter's switches off": switch_crashes,
    "Comparing the IR with dump flags off and on": switch_changes_ir,
    "Watching the passes": failing_pass,
}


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

    def run(self) -> Outcome:
        package = self.toolchain.package
        releases = [
            release for release in self.builder.index.releases(package) if release.version >= self.toolchain.oldest
        ]
        choice = choose(releases, self.repro.versions.get(package), self.repro.date)
        attempts: list[Attempt] = []
        for release in choice.releases:
            attempts.append(self._on_release(release, choice))
            if attempts[-1].final:
                break
        if not attempts:
            attempts.append(blocked(Obstacle(f"The package index has no wheel of {code(package)} for this machine.")))
        best = max(attempts, key=lambda attempt: attempt.rank)
        others = [attempt.as_remark() for attempt in attempts if attempt is not best]
        remarks = (*self.repro.remarks, choice.remark, *best.findings.remarks, *others)
        findings = best.findings.model_copy(update={"remarks": tuple(filter(None, remarks)), "runs": self.budget.used})
        return Outcome(findings=findings, needs=best.needs)

    def _on_release(self, release: Release, choice: Choice) -> Attempt:
        self.progress(f"Preparing {release.package} {release.version}")
        scripts = self.repro.scripts
        imports = frozenset(name for script in scripts for text in script.sources for name in source.modules_used(text))
        allowed = self.toolchain.pinnable - {release.package}
        pins = {name: version for name, version in self.repro.versions.items() if name in allowed}
        for tried in [pins, {}] if pins else [{}]:
            try:
                with self.builder.open(Request(self.toolchain, release, imports, tried, self.repro.python)) as built:
                    attempt = self._in_environment(built, release, choice)
            except Unresolvable:
                continue
            named = code(" ".join(f"{name}=={version}" for name, version in pins.items()))
            return (
                attempt
                if tried == pins
                else attempt.remarking(
                    f"The versions {named} cannot be installed with this release, so those of its day were used."
                )
            )
        reason = f"{release.package} {release.version} has no set of wheels for any Python on this runner."
        return blocked(Obstacle(reason, other_release_may_help=True))

    def _in_environment(self, built: Built, release: Release, choice: Choice) -> Attempt:
        environment = Environment(
            toolchain=self.toolchain.name,
            version=str(release.version),
            python=built.python,
            packages=built.packages,
            device="compile-only" if self.toolchain.compiles_for_gpu else "cpu",
        )
        attempts = []
        for script in self.repro.scripts:
            lab = Lab(built.jail, self.budget, self.settings.parallel_trials)
            attempt = self._with_script(lab, script, choice)
            facts = {"environment": environment, "install": install_commands(environment), "table": lab.table()}
            attempts.append(attempt.updated(adaptations=script.adaptations, **facts))
            if attempt.findings.verdict == "reproduced":
                break
        return max(attempts, key=lambda attempt: attempt.rank)

    def _with_script(self, lab: Lab, script: Script, choice: Choice) -> Attempt:
        self.progress("Running the script as reported")
        try:
            case = Baseline(lab, self.toolchain, self.repro).establish(script, self.settings.trial_seconds)
        except BudgetSpent as spent:
            return blocked(Obstacle(f"The investigation's budget of {spent} was spent before the script was judged."))
        if isinstance(case, Obstacle):
            return blocked(case, script)
        causes = []
        try:
            for doing, experiment in _EXPERIMENTS.items():
                self.progress(doing)
                if cause := experiment(case):
                    causes.append(cause)
                    break
        except BudgetSpent as spent:
            return conclude(case, causes, choice.reporter_is_ahead, str(spent))
        return conclude(case, causes, choice.reporter_is_ahead)
