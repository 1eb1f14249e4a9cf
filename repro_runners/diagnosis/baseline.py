"""Does the script do what the reporter says? Runs it as reported, twice, and settles on the symptom."""

from collections.abc import Iterator
from dataclasses import dataclass

from ..compare.failures import failure_evidence, is_own_check, is_quoted, outcome
from ..compare.output import Fails, Prints, Quote, is_in, places_written
from ..compare.quotes import find_quote
from ..experiments.case import FLAKY_RUNS, Case
from ..model import Complaint, Evidence, Observation, Reading, Repro, Script, StepResult, Trial
from ..scripts.rewriting import letting_errors_out
from ..scripts.switching import Switch, as_switches, sweep, switches_in, turn_off, turn_on
from ..toolchains import Role, Toolchain
from ..trials.obstacles import Obstacle, gpu_package, hard_obstacle, incomplete_script
from ..trials.runner import TrialRunner

AS_REPORTED = "as reported"
_HANG_SECONDS = 30


@dataclass
class Baseline:
    lab: TrialRunner
    toolchain: Toolchain
    repro: Repro

    def establish(self, script: Script, seconds: float) -> Case | Obstacle:
        if self._complains_of(Complaint.SECOND_RUN) and len(script.python_steps) == 1:
            script = script.twice()
        trial = Trial(
            script=script,
            attachments=self.repro.attachments,
            architecture=self.repro.architecture,
            seconds=min(seconds, _HANG_SECONDS) if self._complains_of(Complaint.HANGS) else seconds,
        )
        self.lab.tabulate(AS_REPORTED, trial)
        runs = self.lab.repeat([trial], 2)[0]
        raising = trial.running(letting_errors_out(script))
        caught = self.repro.claim.errors and raising != trial and not any(step.error for step in runs[0].steps)
        if caught and (case := self._failing_case(raising, [self.lab.run(raising)])):
            return case
        if case := self._failing_case(trial, runs):
            return case
        if obstacle := self._obstacle(script, runs[0]):
            return obstacle
        for variation in self._variations(script, runs[0]):
            varied = trial.running(variation)
            if case := self._failing_case(varied, [self.lab.run(varied)]):
                return case
        if self._complains_of(Complaint.FLAKY) and (
            case := self._failing_case(trial, self.lab.repeat([trial], FLAKY_RUNS)[0])
        ):
            return case
        return self._passing_case(trial)

    def _complains_of(self, *complaints: Complaint) -> bool:
        return not self.repro.claim.complaints.isdisjoint(complaints)

    def _named_switches(self, script: Script) -> list[Switch]:
        already = {switch.name for switch in switches_in(script, self.toolchain)}
        named = as_switches(self.repro.switches, self.toolchain)
        return [switch for switch in named if switch.name not in already and switch.role is not Role.CACHES]

    def _variations(self, script: Script, run: Observation) -> Iterator[Script]:
        """What the reporter may have done and not spelled out, when a failure is claimed and the script passes."""
        specific = bool(self.repro.claim.errors) or self._complains_of(Complaint.CRASHES, Complaint.HANGS)
        if not specific and not self._complains_of(Complaint.FAILS, Complaint.WRONG_RESULT):
            return
        named = self._named_switches(script)
        yield turn_on(script, named)
        yield from (turn_on(script, [switch]) for switch in named[:4])
        if len(script.python_steps) == 1 and any(step.written for step in run.steps):
            yield script.twice()
        if len(script.python_steps) > 1:  # an earlier step's cache may hide it
            yield from map(script.alone, script.python_steps[1:4])
        if specific:
            yield turn_on(script, sweep(self.toolchain))

    def _is_reported(self, result: StepResult, script: Script) -> bool:
        claim = self.repro.claim
        if result.passed or hard_obstacle(result):
            return False
        if result.ending == "timeout":
            return self._complains_of(Complaint.HANGS)
        if any(is_quoted(error, result) for error in claim.errors):
            return True
        if result.ending == "signal" and self._complains_of(Complaint.CRASHES):
            return True
        if claim.errors or script.speculative or incomplete_script(result):
            return False
        if is_own_check(result):
            return not self._complains_of(Complaint.CRASHES, Complaint.HANGS)
        vague = self._complains_of(Complaint.FAILS) or not claim.complaints
        return vague and not self._complains_of(Complaint.CRASHES)

    def _failing_case(self, trial: Trial, runs: list[Observation]) -> Case | None:
        script = trial.script
        failed = ((i, run.steps[i]) for run in runs for i in script.python_steps)
        index, failure = next(((i, result) for i, result in failed if self._is_reported(result, script)), (0, None))
        if failure is None:
            return None
        symptom = Fails(failure)
        trial = trial.running(script.with_steps(script.steps[: index + 1]))
        if index != script.python_steps[0]:
            alone = trial.running(script.alone(index))
            if symptom.read(self.lab.run(alone)) is Reading.SHOWN:
                trial = alone
        observations = self.lab.repeat([trial], 2)[0]
        case = Case(self.lab, self.toolchain, self.repro, trial, observations[0], symptom, failure_evidence(failure))
        disagree = any(symptom.read(observation) is not Reading.SHOWN for observation in observations)
        if disagree or self._complains_of(Complaint.FLAKY):
            case.measure_rate()
        self.lab.tabulate(AS_REPORTED, trial, outcome(failure))
        return case

    def _obstacle(self, script: Script, observation: Observation) -> Obstacle | None:
        results = [observation.steps[index] for index in script.python_steps]
        for result in (result for result in results if not result.passed):
            different = Obstacle(
                f"The script {outcome(result)}, which is not the failure in the report.",
                (failure_evidence(result, "What happened instead"),),
                other_release_may_help=True,
            )
            return (
                hard_obstacle(result) or gpu_package(result, self.toolchain) or incomplete_script(result) or different
            )
        return None

    def _passing_case(self, trial: Trial) -> Case:
        observers = [switch for switch in self._named_switches(trial.script) if switch.role is Role.OBSERVES]
        observed = trial.running(turn_on(trial.script, observers))
        if not self._obstacle(observed.script, self.lab.repeat([observed], 2)[0][0]):
            trial = observed
        runs = self.lab.repeat([trial], 2)[0]
        self.lab.tabulate(AS_REPORTED, trial)
        of_steps = [Quote(step.quoted, index) for index, step in enumerate(trial.script.steps) if step.quoted]
        quotes = [*of_steps, *map(Quote, self.repro.claim.outputs)]
        found = {quote: lines for quote in quotes if (lines := quote.find(runs[0], self.toolchain))}
        # Warnings come with compiling, so they go quiet on any warm cache. Dumps may share their stream, though.
        dumps = [switch for switch in switches_in(trial.script, self.toolchain) if switch.role is Role.OBSERVES]
        with_stderr = bool(dumps) or self._complains_of(Complaint.MISSING_OUTPUT)
        symptom = Prints(runs, list(found), self.toolchain, with_stderr, self._dump_places(trial, runs[0], dumps))
        case = Case(self.lab, self.toolchain, self.repro, trial, runs[0], symptom, self._seen(quotes, found, runs[0]))
        case.quotes = tuple(quote.lines for quote in quotes if is_in(quote.lines, runs[0], self.toolchain))
        return case

    def _dump_places(self, trial: Trial, run: Observation, dumps: list[Switch]) -> set[str]:
        """Where the switches write files, so that a dump to disk that goes quiet is noticed too."""
        steps = trial.script.python_steps
        if not dumps or len(steps) < 2 or not any(step.written for step in run.steps):
            return set()
        last = trial.script.alone(steps[-1])
        on, off = self.lab.run_all([trial.running(last), trial.running(turn_off(last, dumps, self.toolchain))])
        return places_written(on.steps[-1]) - places_written(off.steps[-1])

    def _seen(self, quotes: list[Quote], found: dict[Quote, list[str]], run: Observation) -> Evidence | None:
        """The quoted output, from our run, if that is enough to say that we see what the reporter does."""
        if caught := [
            step for step in run.steps for error in self.repro.claim.errors if error.message and is_quoted(error, step)
        ]:
            return Evidence(title="The script catches the error and prints", text=caught[0].output[-1500:])
        if self.repro.claim.errors or any(quote.step is not None and quote not in found for quote in quotes):
            return None
        compiled = "\n".join(stage.text for step in run.steps for stage in step.stages)
        in_ir = [lines for quote in quotes if (lines := find_quote(quote.lines, compiled, self.toolchain))]
        # Values from a kernel that never ran prove nothing, and neither does output that is quoted for what it lacks.
        values_count = not any(step.skipped_launch for step in run.steps)
        printed = list(found.values()) if values_count and not self._complains_of(Complaint.MISSING_OUTPUT) else []
        lines = list(dict.fromkeys(line for block in printed or in_ir for line in block))
        return Evidence(title="From our run", text="\n".join(lines[:12])) if lines else None
