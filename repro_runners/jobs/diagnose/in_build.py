"""Tries a report's scripts in one environment."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from repro_runners.environments import Builder, Built, EnvironmentSpec
from repro_runners.experiments.subject import Setup
from repro_runners.jobs.gpu_trust import failed_launch
from repro_runners.jobs.repository_tests import is_attached, source_tree, with_tests
from repro_runners.matching.mentions import Mentions
from repro_runners.model import Complaint, Environment, Progress, Repro, Script, Trial
from repro_runners.sandbox.gpus import Gpu
from repro_runners.scripts.by_hand import install_commands, run_options
from repro_runners.scripts.substituting import substituted
from repro_runners.settings import RunnerSettings
from repro_runners.trials.forking import forking
from repro_runners.trials.obstacles import Obstacle, asks_for_a_gpu
from repro_runners.trials.runner import Budget, BudgetSpent, TrialRunner

from .dossier import gather, table
from .inquiry import Inquiry
from .reported_failure import BuildStanding
from .verdict import Attempt, blocked, broken_environment, moved_onto_cpu, unjudged

_HANG_SECONDS = 30
_MAY_USE_A_GPU = "the script names a GPU, and ran here without one"


@dataclass(frozen=True)
class DiagnosisInBuild:
    repro: Repro
    request: EnvironmentSpec
    built: Built
    builder: Builder
    budget: Budget
    settings: RunnerSettings
    progress: Progress
    gpu: Gpu | None
    dumps: bool

    def best_of(self, forms: list[list[Script]], standing: BuildStanding) -> Attempt:
        """Each entry is one script's forms, of which the first that runs counts, or else the last."""
        standing = replace(standing, has_failed_before=bool(self.built.warm_up_failure))
        best = self._fault_of_the_gpu()
        if best is None:
            best = max(self._attempts(forms, standing), key=lambda attempt: attempt.rank)
            best = self._fault_of_the_gpu() or best  # another program may have taken the card meanwhile
        return self._with_environment(best)

    def _fault_of_the_gpu(self) -> Attempt | None:
        failure = failed_launch(self.built.jail.with_gpu(self.gpu), self.request.toolchain) if self.gpu else None
        return broken_environment(failure, "on the bot's GPU") if failure else None

    def _attempts(self, forms: list[list[Script]], standing: BuildStanding) -> list[Attempt]:
        attempts = []
        for scripts in forms:
            for script in scripts:
                try:
                    attempt = self._on_a_device(script, standing)
                except BudgetSpent as spent:
                    attempt = unjudged(spent)
                if attempt.ran_through or attempt.needs or attempt.source:
                    break
            attempts.append(attempt)
            if attempts[-1].findings.verdict == "reproduced":
                break
        return attempts

    def _on_a_device(self, script: Script, standing: BuildStanding) -> Attempt:
        toolchain = self.request.toolchain
        moved = script if self.gpu else substituted(script, toolchain.mending.onto_cpu)
        with self._forking_runner(script) as runner:
            if moved == script:
                return self._attempt(runner, script, standing)
            if asks_for_a_gpu(self._setup(runner, script).baseline):
                mentions = Mentions(self.repro.claim, moved, toolchain)
                return moved_onto_cpu(self._attempt(runner, moved, standing), mentions, self.repro.platform)
            # It does without, or chooses its device for itself.
            attempt = self._attempt(runner, script, replace(standing, doubt=standing.doubt or _MAY_USE_A_GPU))
        is_open = attempt.ran_through and attempt.findings.verdict != "reproduced"
        return replace(attempt, needs="gpu") if is_open else attempt

    def _with_environment(self, best: Attempt) -> Attempt:
        toolchain, release = self.request.toolchain, self.request.release
        environment = Environment(
            toolchain=toolchain.name,
            version=str(release.version),
            python=self.built.python,
            packages=self.built.packages,
            device="gpu" if self.gpu else "compile-only" if toolchain.runtime.compiles_for_gpu else "cpu",
            build=release.name if release.origin or release.source else "",
            commit=release.commit.id if release.commit else None,
            composition=self.built.composition,
        )
        return best.updated(
            environment=environment,
            install=install_commands(environment, release.package),
            run_options=run_options(environment, toolchain, self._pins, self.repro),
        )

    @property
    def _pins(self) -> dict[str, str]:
        pinned = self.request.pins.keys() & self.built.packages.keys() - {self.request.release.package}
        return {name: self.built.packages[name] for name in sorted(pinned)}

    def _attempt(self, runner: TrialRunner, script: Script, standing: BuildStanding) -> Attempt:
        self.progress("Running the script as reported")
        toolchain, release = self.request.toolchain, self.request.release
        if script.repository_folders:
            tree = source_tree(script, toolchain, release, runner)
            if tree is None or not is_attached(tree, self.repro.attachments):
                reason = "The repro is a test of the project, and its files are not here."
                return blocked(Obstacle(reason, source=tree))
            script = with_tests(script, tree, toolchain, kernels_run=self.gpu is not None)
        inquiry = Inquiry(self._setup(runner, script), self.repro, standing, self.progress)
        attempt = inquiry.attempt().updated(table=table(runner, inquiry.results))
        if not self.dumps:
            return attempt
        dossier = gather(inquiry.setup, inquiry.results, attempt.findings.causes, attempt.ran_through)
        return replace(attempt, dossier=dossier)

    def _setup(self, runner: TrialRunner, script: Script) -> Setup:
        repro, seconds = self.repro, self.settings.trial_seconds
        if Complaint.SECOND_RUN in repro.claim.complaints and len(script.python_steps) == 1:
            script = script.twice()
        if Complaint.HANGS in repro.claim.complaints:
            seconds = min(seconds, _HANG_SECONDS)
        return Setup(
            trial=Trial(script=script, attachments=repro.attachments, architecture=repro.architecture, seconds=seconds),
            runner=runner,
            toolchain=self.request.toolchain,
            claim=repro.claim,
            pins=self._pins,
            runner_with=self._runner_with,
        )

    @contextlib.contextmanager
    def _runner_with(self, pins: Mapping[str, str]) -> Iterator[tuple[TrialRunner, dict[str, str]]]:
        series, forced = self.built.python.rpartition(".")[0], self.request.forced and bool(pins)
        request = replace(self.request, pins=pins, python=series, forced=forced)
        with self.builder.open(request.for_gpu(self.gpu) if self.gpu else request) as built:
            yield self._runner(built), built.packages

    @contextlib.contextmanager
    def _forking_runner(self, script: Script) -> Iterator[TrialRunner]:
        runner = self._runner(self.built)
        # A fork that hangs proves nothing, and would cost the time limit once more.
        may_fork = self.settings.fork_server and not self.gpu and Complaint.HANGS not in self.repro.claim.complaints
        with forking(self.built.jail, self.request.toolchain, script, may_fork) as runner.forks:
            yield runner

    def _runner(self, built: Built) -> TrialRunner:
        jail = built.jail.with_gpu(self.gpu) if self.gpu else built.jail
        # Trials that share a card can fail each other.
        return TrialRunner(jail, self.budget, 1 if self.gpu else self.settings.parallel_trials)
