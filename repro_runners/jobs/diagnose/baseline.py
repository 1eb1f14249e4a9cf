"""Runs the script as reported, and in the ways that a reporter may leave unsaid, in search of the reported failure."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from repro_runners.experiments.subject import FLAKY_RUNS, Setup, Subject
from repro_runners.matching.failures import failure_evidence, how_it_ended, printed_tracebacks
from repro_runners.matching.mentions import Quoting
from repro_runners.model import Complaint, Evidence, Observation, Reading, Script, StepResult, Trial, code
from repro_runners.scripts.devices import on_more_devices
from repro_runners.scripts.kernels import checks_itself
from repro_runners.scripts.rewriting import (
    echoing,
    importing_first,
    letting_errors_out,
)
from repro_runners.scripts.switching import Switch, as_switches, force, sweep, switches_in, turn_on
from repro_runners.symptoms import Fails
from repro_runners.symptoms.wrong_values import HEAP_FILLS
from repro_runners.toolchains import Role
from repro_runners.trials.controls import eager_reference
from repro_runners.trials.obstacles import Obstacle, gpu_package, hard_obstacle, incomplete_script

from .reported_failure import FailureMatcher
from .stumbles import past_its_control, with_enough_devices, with_imports_mended

_MAX_IMPORTS = 4
_REPEAT_SECONDS = 60


@dataclass(frozen=True)
class EndsWell:
    setup: Setup
    stray: Evidence | None = None
    """An error that the script hides, or meets on a second run, and that could not be tied to the report."""


@dataclass(frozen=True)
class Baseline:
    matcher: FailureMatcher
    named: Mapping[str, str]
    """Flags that the prose names and no step sets."""

    def establish(self, setup: Setup, imports_mended: int = 0) -> Subject | EndsWell | Obstacle:
        setup.runner.repeat([setup.trial], 2)
        setup = with_enough_devices(past_its_control(setup), self.matcher.mentions)
        (runs,) = setup.runner.repeat([setup.trial], 2)
        if subject := self._failing(setup, setup.trial, runs):
            return subject
        if failed := next((result for run in runs for result in _failures(setup.script, run)[-1:]), None):
            if imports_mended < _MAX_IMPORTS and (mended := with_imports_mended(setup, failed)):
                return self.establish(mended, imports_mended + 1)
            return self._as_in_a_notebook(setup) or self._in_simulator(setup) or self._obstacle(setup, failed)
        strays = []
        for script, is_telling in self._variations(setup):
            trial = setup.trial.running(script)
            if subject := self._failing(setup, trial, [setup.run(trial)]):
                return subject
            strays += _failures(script, setup.run(trial)) if is_telling else []
        if subject := self._as_in_a_notebook(setup) or self._in_simulator(setup) or self._now_and_then(setup):
            return subject
        printed = [lines for step in setup.baseline.steps for lines in printed_tracebacks(step)]
        stray = Evidence(title="A traceback that the run prints", text="\n".join(printed[0][-3:])) if printed else None
        if strays:
            stray = failure_evidence(strays[0], "An error that the run hides, or that a second run meets")
        return EndsWell(self._with_named_dumps(_with_values_shown(setup)), stray)

    def _variations(self, setup: Setup) -> Iterator[tuple[Script, bool]]:
        """Each with whether any failure of it is worth telling."""
        script, steps, claim = setup.script, setup.script.python_steps, setup.claim
        if (raising := letting_errors_out(script)) != script:
            let_out = setup.run(setup.trial.running(raising)).steps[-1]
            error = let_out.error
            words = [error.type, error.message.strip()[:40] or error.type] if error else []
            is_printed = any(word in step.output for word in words for step in setup.baseline.steps)
            # A script that tries a call without the compiler first means that error as its control.
            is_control = not let_out.used_compiler and eager_reference(script, setup.toolchain)
            if (is_printed or claim.errors) and not (is_control and setup.baseline.steps[-1].used_compiler):
                yield raising if is_printed else raising.model_copy(update={"speculative": True}), is_printed
        if named := self._named_switches(setup):
            yield from ((turn_on(script, some), False) for some in (named, *([one] for one in named[:4])))
        if len(steps) == 1 and any(step.written for step in setup.baseline.steps):
            yield script.twice(), True
        if claim.errors:  # an earlier step's cache may hide it
            yield from ((script.alone(index), False) for index in steps[1:4])
            for spread in on_more_devices(script, setup.toolchain):
                yield spread.model_copy(update={"speculative": True}), False
        if claim.complaints & {Complaint.CRASHES, Complaint.FAILS} and not claim.errors:
            # Whether a use of freed memory crashes is a matter of luck, until that memory is overwritten.
            fill = HEAP_FILLS[0]
            filled = force(script, fill, setup.toolchain)
            yield filled.adapted(f"set {code(fill)}, which overwrites freed memory"), False
        if claim.errors or self.matcher.mentions.signals:
            swept = turn_on(script, sweep(setup.toolchain))
            yield swept.model_copy(update={"speculative": True}), False

    def _named_switches(self, setup: Setup) -> list[Switch]:
        already = {switch.name for switch in switches_in(setup.script, setup.toolchain)}
        named = as_switches(self.named, setup.toolchain)
        return [switch for switch in named if switch.name not in already and switch.role is not Role.CACHES]

    def _with_named_dumps(self, setup: Setup) -> Setup:
        observers = [switch for switch in self._named_switches(setup) if switch.role is Role.OBSERVES]
        observed = setup.trial.running(turn_on(setup.script, observers))
        (runs,) = setup.runner.repeat([observed], 2)
        return setup if _failures(observed.script, runs[0]) else replace(setup, trial=observed)

    def _as_in_a_notebook(self, setup: Setup) -> Subject | None:
        """A script that sets a variable for itself acts otherwise where the compiler is loaded already."""
        if not setup.claim.errors or not any("environ" in text for text in setup.script.sources):
            return None
        script = importing_first(setup.script, setup.toolchain.module).model_copy(update={"speculative": True})
        trial = setup.trial.running(script)
        return self._failing(setup, trial, [setup.run(trial)])

    def _in_simulator(self, setup: Setup) -> Subject | None:
        """A report about the simulator often leaves its switch out of the script."""
        forced = setup.toolchain.references.simulator
        if forced is None or not setup.claim.errors or not setup.baseline.steps[-1].skipped_launch:
            return None
        simulated = setup.forcing(forced)
        script = simulated.script.adapted(f"set {code(forced)}, with which the quoted error comes up")
        trial = simulated.running(script.model_copy(update={"speculative": True}))
        return self._failing(setup, trial, [setup.run(simulated)])

    def _now_and_then(self, setup: Setup) -> Subject | None:
        """A report need not say that its failure comes and goes."""
        claim, seconds = setup.claim, sum(step.seconds for step in setup.baseline.steps)
        if not (
            claim.errors or claim.complaints & {Complaint.FAILS, Complaint.CRASHES, Complaint.FLAKY, Complaint.HANGS}
        ):
            return None
        if seconds * FLAKY_RUNS > _REPEAT_SECONDS and Complaint.FLAKY not in claim.complaints:
            return None
        return self._failing(setup, setup.trial, setup.runner.repeat([setup.trial], FLAKY_RUNS)[0])

    def _failing(self, setup: Setup, trial: Trial, runs: list[Observation]) -> Subject | None:
        script, first = trial.script, trial.script.python_steps[:1]
        results = ((index, run.steps[index]) for run in runs for index in script.python_steps)
        reported = ((i, result) for i, result in results if self.matcher.is_reported(result, script, [i] != first))
        index, failure = next(reported, (0, None))
        if failure is None:
            return None
        symptom = Fails(toolchain=setup.toolchain, failure=failure)
        subject = setup.showing(symptom, trial.running(script.with_steps(script.steps[: index + 1])))
        if [index] != first and subject.read(alone := trial.running(script.alone(index))) is Reading.SHOWN:
            subject = replace(subject, trial=alone)
        if set(subject.readings(subject.trial, 2)) != {Reading.SHOWN} or Complaint.FLAKY in setup.claim.complaints:
            setup.runner.repeat([subject.trial], FLAKY_RUNS)
        return subject

    def _obstacle(self, setup: Setup, result: StepResult) -> Obstacle:
        if obstacle := hard_obstacle(result) or gpu_package(result, setup.toolchain) or incomplete_script(result):
            return obstacle
        if self.matcher.has_lost_its_crash(result):
            return Obstacle(
                "The script ends with the quoted diagnostic as an ordinary exception, and does not crash.",
                (failure_evidence(result, "What happens here"),),
                other_release_may_help=True,
                rules_it_out=True,
            )
        return Obstacle(
            f"The script {how_it_ended(result)}{self._relation_to_report(setup, result)}",
            (failure_evidence(result, "What happens here"),),
            other_release_may_help=True,
        )

    def _relation_to_report(self, setup: Setup, result: StepResult) -> str:
        claim, mentions = setup.claim, self.matcher.mentions
        if result.detail in mentions.signals and not mentions.tells_of_other_crash(result):
            return ", as in the report. The reporter's stack would show whether it is the same crash."
        if claim.errors and mentions.quoting(result) is Quoting.NOTHING:
            return ", which does not match the error that the report quotes."
        if claim.errors or claim.outputs or mentions.signals or not self.matcher.standing.is_reporters:
            return ", which could not be matched to the report."
        return ", which could not be matched to the report. The text of the reporter's error would settle it."


def _with_values_shown(setup: Setup) -> Setup:
    """A report about values may have a script that prints none."""
    steps, claim = setup.baseline.steps, setup.claim
    only_quotes = claim.outputs and claim.complaints <= {Complaint.FAILS}
    is_about_values = Complaint.WRONG_RESULT in claim.complaints or only_quotes
    if not is_about_values or claim.errors or any(step.stdout.strip() or step.skipped_launch for step in steps):
        return setup
    if checks_itself(setup.script, setup.toolchain):
        return setup
    echoed = setup.trial.running(echoing(setup.script))
    run = setup.run(echoed)
    return replace(setup, trial=echoed) if run.steps[-1].stdout.strip() and not _failures(echoed.script, run) else setup


def _failures(script: Script, observation: Observation) -> list[StepResult]:
    return [observation.steps[index] for index in script.python_steps if not observation.steps[index].passed]
