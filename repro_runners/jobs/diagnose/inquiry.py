"""Takes one script, in one build, from its first run to a verdict."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from repro_runners.experiments.hangs import with_shorter_limit
from repro_runners.experiments.native_stack import native_stack_evidence
from repro_runners.experiments.operations import step_by_step, with_operations
from repro_runners.experiments.other_course import accepts_rejected_call
from repro_runners.experiments.passes.kernel_code import with_kernel_code
from repro_runners.experiments.result import AS_REPORTED, Absence, ExperimentResult, LabelledTrial
from repro_runners.experiments.simulation import simulated
from repro_runners.experiments.subject import CONFIRMATIONS, FLAKY_RUNS, Setup, Subject
from repro_runners.experiments.tiers import tier_that_matters
from repro_runners.matching.bearing import bearing_site
from repro_runners.matching.failures import failure_evidence, how_it_ended, how_it_went
from repro_runners.matching.mentions import Mentions, Quoting
from repro_runners.model import (
    Cause,
    Complaint,
    Evidence,
    Findings,
    Kind,
    Progress,
    Repro,
    Script,
    StepResult,
    Witness,
    code,
)
from repro_runners.scripts.by_hand import commands
from repro_runners.symptoms import Fails, Prints
from repro_runners.trials.obstacles import Obstacle
from repro_runners.trials.runner import BudgetSpent

from .absence import printed_output, tested_absence
from .baseline import Baseline, EndsWell
from .oddities import ends_the_survey, is_meant, needs_no_words, survey
from .plan import explain
from .quoted_output import QuotedOutput, quoted_output
from .reported_failure import BuildStanding, FailureMatcher
from .signature import signature_of
from .verdict import Attempt, blocked, broken_environment, unshown

_LINES = 12


@dataclass
class Inquiry:
    """Gathers the experiments' results, and is the only thing that changes as they run."""

    setup: Setup
    repro: Repro
    standing: BuildStanding
    progress: Progress
    results: list[ExperimentResult] = field(default_factory=list)
    spent: str | None = None

    def __post_init__(self) -> None:
        self._mentions = Mentions(self.repro.claim, self.setup.script, self.setup.toolchain)

    def attempt(self) -> Attempt:
        """Raises BudgetSpent if that comes before the script is judged."""
        matcher = FailureMatcher(self.repro.claim, self._mentions, self.setup.toolchain, self.standing)
        self._note(LabelledTrial(AS_REPORTED, self.setup.trial))
        start = Baseline(matcher, self.repro.switches).establish(self.setup)
        if isinstance(start, Obstacle):
            attempt = self._of_obstacle(start)
        else:
            attempt = self._of_ending_well(start) if isinstance(start, EndsWell) else self._of_failure(start)
        return attempt.updated(adaptations=self.setup.script.adaptations)

    def _of_obstacle(self, obstacle: Obstacle) -> Attempt:
        failure = next((step for step in self.setup.baseline.steps[::-1] if not step.passed), None)
        if failure and _may_be_the_install(failure, self.standing) and not self._warms_up():
            return broken_environment(failure)
        attempt = blocked(obstacle, self.setup.script, self.standing)
        if obstacle.needs != "gpu":
            return self._with_layer(attempt, failure) if failure and failure.stages else attempt
        self.results.append(simulation := simulated(self.setup))
        causes = tuple(filter(None, [simulation.cause]))
        return attempt.updated(causes=causes, evidence=(*simulation.evidence, *obstacle.evidence))

    def _with_layer(self, attempt: Attempt, failure: StepResult) -> Attempt:
        """A failure that only compiling brings is worth placing, even if it may not be the reporter's."""
        if failure.ending not in ("error", "signal") or failure is not self.setup.baseline.steps[-1]:
            return attempt
        subject = self.setup.showing(Fails(toolchain=self.setup.toolchain, failure=failure))
        try:
            found = tier_that_matters(subject, "this failure")
        except BudgetSpent:
            return attempt
        if not found.layer:
            return attempt
        self.results.append(found)
        return attempt.remarking(found.preface)

    def _of_failure(self, subject: Subject) -> Attempt:
        self.setup, failure = subject, subject.failure
        assert failure is not None
        self._note(LabelledTrial(AS_REPORTED, subject.trial, how_it_ended(failure)))
        if (accepted := accepts_rejected_call(subject)).symptom:
            self.results.append(accepted)
            return self._of_oddity(subject.showing(accepted.symptom), accepted)
        is_doubtful = self.standing.has_failed_before or not failure.used_compiler
        is_broken = is_doubtful and self._mentions.quoting(failure) is not Quoting.MESSAGE and not self._warms_up()
        hurried, note = with_shorter_limit(subject)
        self.results.append(note)
        explained = self._first_cause(explain(hurried, self.progress))
        if is_broken and not (explained and explained.cause and explained.cause.kind is Kind.BAD_ENVIRONMENT):
            return broken_environment(failure)
        evidence = [failure_evidence(failure)]
        with contextlib.suppress(BudgetSpent):
            evidence += [] if explained else native_stack_evidence(subject)
        site = bearing_site(failure, subject.toolchain)
        summary = (
            f"The script {how_it_ended(failure)}{f' at {code(site)}' if site else ''}, and no experiment explains it."
        )
        return self._reproduced(subject, explained or self._as_reported(summary, evidence, site))

    def _warms_up(self) -> bool:
        script = Script.of(self.setup.toolchain.runtime.warm_up)
        return self.setup.run(self.setup.trial.running(script)).steps[-1].passed

    def _of_ending_well(self, start: EndsWell) -> Attempt:
        self.setup = setup = start.setup
        self._note(LabelledTrial(AS_REPORTED, setup.trial, how_it_went(setup.baseline.steps[-1])))
        quoted = quoted_output(setup, self._mentions)
        meant = self._meant_oddity(quoted)
        others = [result for result in self.results if result.oddity and result is not meant]
        # What a flag of our own choosing does is news only to someone who asks about such flags.
        self.results = [result for result in self.results if result not in others or _is_reporters(result)]
        others = list(filter(_is_reporters, others))
        asides = [f"Also seen: {result.cause.summary}" for result in others if result.cause]
        self.results.append(ExperimentResult(remarks=tuple(asides)))
        if meant is None and quoted.counts and quoted.is_whole:
            evidence = Evidence(title="From our run", text="\n".join(quoted.ours[:_LINES]))
            meant = self._as_reported(
                "The run shows what the report quotes, and no experiment explains it.", [evidence]
            )
            meant = replace(meant, symptom=Prints(toolchain=setup.toolchain, quotes=quoted.found))
            self._note_agreement()
        if meant and meant.symptom:
            # A later experiment may have given the same trials another line in the table.
            self.results.append(ExperimentResult(entries=meant.entries))
            if meant.trial in (None, setup.trial):
                self._note(LabelledTrial(AS_REPORTED, setup.trial, "shows the symptom"))
            return self._of_oddity(setup.showing(meant.symptom, meant.trial), meant)
        absence = tested_absence(setup, self.results, self._mentions, quoted)
        if absence is None and Complaint.WRONG_RESULT in setup.claim.complaints:
            self._note_agreement()
        oddities = [result.oddity for result in others if result.oddity and result.oddity.about]
        is_odd = any(oddity.is_strong or not setup.claim.errors for oddity in oddities)
        attempt = unshown(setup, absence, self.standing, start.stray, is_odd, self.spent)
        causes = self._suspected(absence)
        shown = (*filter(None, [start.stray]), *((absence and absence.evidence) or printed_output(setup)))
        with contextlib.suppress(BudgetSpent):
            self.results.append(simulation := simulated(setup))
            causes, shown = causes or tuple(filter(None, [simulation.cause])), (*simulation.evidence, *shown)
            if attempt.findings.verdict == "inconclusive":
                self.results.append(steps := step_by_step(setup))
                shown = (*steps.evidence, *shown)
        reason = " ".join([attempt.findings.reason, *(result.preface for result in self.results if result.preface)])
        attempt = attempt.updated(reason=reason)
        return attempt.updated(causes=causes, evidence=() if causes else shown, remarks=self._remarks())

    def _note_agreement(self) -> None:
        """That a reference prints the same is worth knowing, even where it settles nothing."""
        absences = (result.absence for result in self.results)
        agreed = tuple(one.sentence for one in absences if one and Complaint.WRONG_RESULT in one.about)
        self.results.append(ExperimentResult(remarks=agreed))

    def _meant_oddity(self, quoted: QuotedOutput) -> ExperimentResult | None:
        try:
            for result in survey(self.setup, self.progress):
                self.results.append(result)
                if is_meant(result, self.setup, self._mentions, quoted):
                    return result
                if ends_the_survey(result, self.setup, quoted):
                    return result
        except BudgetSpent as spent:
            self.spent = str(spent)
        return next((result for result in self.results if needs_no_words(result, self.setup, quoted)), None)

    def _of_oddity(self, subject: Subject, found: ExperimentResult) -> Attempt:
        """Wrong values and a mere quote are symptoms, whose cause is still to be found."""
        assert found.cause is not None
        is_open = found.cause.kind in (Kind.WRONG_RESULT, Kind.AS_REPORTED)
        explained = self._first_cause(explain(subject, self.progress)) if is_open else None
        if explained and explained.cause:
            evidence = explained.cause.evidence or found.cause.evidence
            found = replace(explained, cause=explained.cause.model_copy(update={"evidence": evidence}))
        return self._reproduced(subject, found)

    def _first_cause(self, results: Iterable[ExperimentResult]) -> ExperimentResult | None:
        start = len(self.results)
        try:
            for result in results:
                self.results.append(result)
        except BudgetSpent as spent:
            self.spent = str(spent)
        return next((result for result in self.results[start:] if result.cause), None)

    def _as_reported(self, summary: str, evidence: list[Evidence], site: str | None = None) -> ExperimentResult:
        by_hand = commands({AS_REPORTED: self.setup.script})
        return ExperimentResult(
            cause=Cause(kind=Kind.AS_REPORTED, summary=summary, site=site, evidence=tuple(evidence), commands=by_hand)
        )

    def _suspected(self, absence: Absence | None) -> tuple[Cause, ...]:
        """A print that is compiled in here, and that a reporter who built again does not see."""
        survives = absence and absence.evidence and Complaint.MISSING_OUTPUT in absence.about
        was_rebuilt = Complaint.REBUILT in self.repro.claim.complaints
        if not (absence and survives and was_rebuilt) or self.setup.baseline.steps[-1].skipped_launch:
            return ()
        cause = Cause(
            kind=Kind.STALE_CACHE,
            basis="inferred",
            summary="The report tells of editing and building again, so a library from before the edit may still be "
            "loaded.",
            evidence=absence.evidence,
            next_step=f"Clear {self.setup.toolchain.caches.places}, and build again.",
            commands=commands({AS_REPORTED: self.setup.script}),
        )
        return (cause,)

    def _reproduced(self, subject: Subject, found: ExperimentResult) -> Attempt:
        trial, shown_in = found.trial or subject.trial, subject.shown_in
        claim, cause = self.repro.claim.model_copy(update={"text": ""}), found.cause
        narrowed = next((result for result in self.results if result.layer is not None), None)
        if cause and narrowed and cause.kind is not Kind.SCRIPT_ERROR:
            summary = cause.summary.replace("no experiment explains", "no further experiment explains")
            cause = cause.model_copy(update={"summary": f"{narrowed.preface} {summary}", "layer": narrowed.layer})
        if cause and cause.kind is Kind.WRONG_RESULT:
            with contextlib.suppress(BudgetSpent):
                cause = with_kernel_code(subject, cause)
        if cause and cause.kind is Kind.AS_REPORTED:
            with contextlib.suppress(BudgetSpent):
                cause = with_operations(subject, cause)
        witness = Witness(
            **(found.symptom or subject.symptom).stored(),
            repro=self.repro.model_copy(update={"scripts": (trial.script,), "claim": claim}),
            neighbours=tuple(script for result in self.results for script in result.neighbours),
            pins=dict(subject.pins),
            seconds=subject.trial.seconds,
            shown_in=CONFIRMATIONS if shown_in is None else max(shown_in, 1),
            missed_in=0 if shown_in is None else FLAKY_RUNS - shown_in,
        )
        rate = () if shown_in is None else (f"It comes and goes: {shown_in} of {FLAKY_RUNS} runs show it.",)
        findings = Findings(
            verdict="reproduced",
            causes=tuple(filter(None, [cause])),
            evidence=tuple(item for result in self.results if result.neighbours for item in result.evidence),
            remarks=(*rate, *self._remarks()),
            triggers=tuple(trigger for result in self.results for trigger in result.triggers),
            commands=commands({AS_REPORTED: self.setup.script}),
            witness=witness,
            signature=signature_of(witness, cause, subject.toolchain),
        )
        return Attempt(findings, final=True)

    def _remarks(self) -> tuple[str, ...]:
        spent = [f"The investigation's budget of {self.spent} ran out before all experiments were done."]
        return (*(remark for result in self.results for remark in result.remarks), *(spent if self.spent else ()))

    def _note(self, entry: LabelledTrial) -> None:
        self.results.append(ExperimentResult(entries=(entry,)))


def _is_reporters(result: ExperimentResult) -> bool:
    return result.oddity is not None and not result.oddity.is_provoked


def _may_be_the_install(failure: StepResult, standing: BuildStanding) -> bool:
    """A broken compiler fails in a frame of its own, or lacks a name that the script imports, and mostly at once."""
    lacks_a_name = failure.error is not None and failure.error.type == "ImportError"
    is_compilers = lacks_a_name or any(not frame.in_script for frame in failure.frames[-1:])
    return is_compilers and (standing.has_failed_before or not failure.used_compiler)
