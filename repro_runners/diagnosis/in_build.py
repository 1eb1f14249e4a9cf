"""Tries a report's scripts in one environment."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from ..environments import Builder, Built, Request
from ..model import Complaint, Environment, Repro, Script
from ..repository_tests import is_attached, source_tree, with_tests
from ..sandbox.gpus import Gpu
from ..scripts.by_hand import install_commands
from ..settings import RunnerSettings
from ..trials.forking import Forks
from ..trials.obstacles import Obstacle
from ..trials.runner import Budget, BudgetSpent, Progress, TrialRunner
from .baseline import Baseline
from .dossier import gather
from .plan import find_causes
from .verdict import Attempt, blocked, conclude


@dataclass(frozen=True)
class Bench:
    repro: Repro
    request: Request
    built: Built
    builder: Builder
    budget: Budget
    settings: RunnerSettings
    progress: Progress
    gpu: Gpu | None
    dumps: bool

    def best_of(self, readings: list[list[Script]], doubt: str | None) -> Attempt:
        """Each entry is one script's forms, of which the first that runs counts. `doubt` spoils a passing run."""
        attempts = []
        for scripts in readings:
            for script in scripts:
                with self._forking_lab(script) as lab:
                    attempts.append(self._attempt(lab, script, doubt).updated(table=lab.table()))
                if attempts[-1].ran_through or attempts[-1].final:
                    break
            if attempts[-1].findings.verdict == "reproduced":
                break
        toolchain, release = self.request.toolchain, self.request.release
        environment = Environment(
            toolchain=toolchain.name,
            version=str(release.version),
            python=self.built.python,
            packages=self.built.packages,
            device="gpu" if self.gpu else "compile-only" if toolchain.compiles_for_gpu else "cpu",
        )
        install = f"# {release.package} {release.version} is a build of the bot's operator\n" * bool(release.origin)
        best = max(attempts, key=lambda attempt: attempt.rank)
        return best.updated(environment=environment, install=install + install_commands(environment))

    def _attempt(self, lab: TrialRunner, script: Script, doubt: str | None) -> Attempt:
        self.progress("Running the script as reported")
        toolchain, release = self.request.toolchain, self.request.release
        try:
            if script.repository_folders:
                tree = source_tree(script, toolchain, str(release.version), lab)
                if tree is None or not is_attached(tree, self.repro.attachments):
                    reason = "The repro is a test of the project, and its files are not here."
                    return blocked(Obstacle(reason, source=tree))
                script = with_tests(script, tree, toolchain, kernels_run=self.gpu is not None)
            case = Baseline(lab, toolchain, self.repro).establish(script, self.settings.trial_seconds)
        except BudgetSpent as spent:
            return blocked(Obstacle(f"The investigation's budget of {spent} was spent before the script was judged."))
        if isinstance(case, Obstacle):
            attempt = blocked(case, script).updated(adaptations=script.adaptations)
            return replace(attempt, dossier=gather(lab, script.files)) if self.dumps else attempt
        pinned = self.request.pins.keys() & self.built.packages.keys() - {release.package}
        case.pins, case.lab_with = {name: self.built.packages[name] for name in sorted(pinned)}, self._lab_with
        causes, spent_budget = find_causes(case, self.progress)
        attempt = conclude(case, causes, doubt, spent_budget).updated(adaptations=case.script.adaptations)
        return replace(attempt, dossier=gather(lab, case.script.files, case, causes)) if self.dumps else attempt

    @contextlib.contextmanager
    def _lab_with(self, pins: Mapping[str, str]) -> Iterator[tuple[TrialRunner, dict[str, str]]]:
        series, forced = self.built.python.rpartition(".")[0], self.request.forced and bool(pins)
        with self.builder.open(replace(self.request, pins=pins, python=series, forced=forced)) as built:
            yield self._lab(built), built.packages

    @contextlib.contextmanager
    def _forking_lab(self, script: Script) -> Iterator[TrialRunner]:
        lab = self._lab(self.built)
        # A fork that hangs proves nothing, and would cost the time limit once more.
        if self.settings.fork_server and not self.gpu and Complaint.HANGS not in self.repro.claim.complaints:
            lab.forks = Forks(self.built.jail, self.request.toolchain, script)
        try:
            yield lab
        finally:
            if lab.forks:
                lab.forks.close()

    def _lab(self, built: Built) -> TrialRunner:
        jail = built.jail.with_gpu(self.gpu) if self.gpu else built.jail
        return TrialRunner(jail, self.budget, self.settings.parallel_trials)
