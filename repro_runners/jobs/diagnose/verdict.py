"""Turns what one script showed on one release into a verdict."""

from dataclasses import dataclass, replace

from repro_runners.experiments.result import AS_REPORTED, Absence
from repro_runners.experiments.subject import Setup
from repro_runners.matching.failures import failure_evidence
from repro_runners.matching.mentions import Mentions, Quoting
from repro_runners.model import Complaint, Dossier, Evidence, Findings, Kind, Script, SourceTree, StepResult, code
from repro_runners.model.job import Need
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import checks_itself
from repro_runners.trials.obstacles import Obstacle
from repro_runners.trials.runner import BudgetSpent

from .reported_failure import BuildStanding

_LOOKS_FIXED = " It looks fixed since the reporter's release, which the bot cannot run."


@dataclass(frozen=True)
class Attempt:
    findings: Findings
    final: bool
    """Trying another release would add nothing."""
    needs: Need | None = None
    ran_through: bool = True
    source: SourceTree | None = None
    dossier: Dossier | None = None
    is_odd: bool = False
    """It showed something that may be the fault, so another attempt's "not reproduced" must not stand for it."""
    is_broken: bool = False
    """Its environment cannot run a known-good program."""

    @property
    def rank(self) -> tuple[bool, ...]:
        findings = self.findings
        has_run = findings.environment is not None
        return findings.verdict == "reproduced", self.is_odd, self.ran_through, has_run, not self.is_broken

    def updated(self, **fields: object) -> "Attempt":
        return replace(self, findings=self.findings.model_copy(update=fields))

    def remarking(self, remark: str) -> "Attempt":
        return self.updated(remarks=(*self.findings.remarks, remark))

    def as_remark(self) -> str:
        if not (environment := self.findings.environment):
            return self.findings.reason
        result = (
            "where the fault was not seen" if self.findings.verdict == "not-reproduced" else "which gave no verdict"
        )
        return f"Also tried: {environment.toolchain} {environment.name}, {result}."


def blocked(obstacle: Obstacle, script: Script | None = None, standing: BuildStanding | None = None) -> Attempt:
    findings = Findings(
        verdict="inconclusive",
        reason=obstacle.reason,
        question=obstacle.question,
        evidence=obstacle.evidence,
        commands=commands({AS_REPORTED: script}) if script else "",
    )
    attempt = Attempt(findings, not obstacle.other_release_may_help, obstacle.needs, False, obstacle.source)
    return _absent(replace(attempt, ran_through=True), standing) if obstacle.rules_it_out and standing else attempt


def unjudged(spent: BudgetSpent) -> Attempt:
    return blocked(Obstacle(f"The investigation's budget of {spent} was spent before the script was judged."))


def broken_environment(failure: StepResult, where: str = "in this environment too") -> Attempt:
    reason = f"A program that is known to be good fails {where}, so the fault may be ours."
    attempt = blocked(Obstacle(reason, (failure_evidence(failure),), other_release_may_help=True))
    return replace(attempt, is_broken=True)


def moved_onto_cpu(attempt: Attempt, mentions: Mentions, platform: str | None) -> Attempt:
    """The script names a GPU, which gets other code, so only a failure that the report quotes counts."""
    findings = attempt.findings
    lacks_something = findings.question and not attempt.ran_through
    failure = findings.witness.failure if findings.witness else None
    if attempt.is_broken or lacks_something or (failure and mentions.quoting(failure) is Quoting.MESSAGE):
        return attempt
    first = next(iter(findings.causes), None)
    if findings.witness and first and (first.layer or first.kind not in (Kind.AS_REPORTED, Kind.SCRIPT_ERROR)):
        reason = "The script names a GPU, which gets other code. What follows was seen on the CPU only."
        causes = (first.model_copy(update={"basis": "inferred"}),)
        seen_here = attempt.updated(verdict="inconclusive", reason=reason, causes=causes, witness=None, signature=None)
        return replace(seen_here, needs="gpu", is_odd=True)
    has_ended = attempt.ran_through and not failure
    seen = "it runs to its end" if has_ended else "it does not run to its end"
    reason = f"The script names a GPU. Moved onto the CPU {seen}, which proves nothing about a GPU's code."
    if platform:
        reason += f" The fault may also take {code(platform)}, which the report names and no runner has."
    own = findings.evidence if attempt.is_odd or not has_ended else ()
    unknown = Findings(
        verdict="inconclusive",
        reason=reason,
        evidence=(failure_evidence(failure, "On the CPU"),) if failure else own,
        remarks=() if attempt.ran_through else findings.remarks,
        adaptations=findings.adaptations,
    )
    return Attempt(unknown, final=False, needs="gpu", ran_through=attempt.ran_through)


def unshown(
    setup: Setup,
    absence: Absence | None,
    standing: BuildStanding,
    stray: Evidence | None,
    is_odd: bool,
    spent: str | None,
) -> Attempt:
    """For a script that ends well, and shows nothing that could be tied to the report."""
    findings = Findings(verdict="inconclusive", commands=commands({AS_REPORTED: setup.script}))
    attempt, steps = Attempt(findings, final=bool(spent)), setup.baseline.steps
    if stray:
        reason = "The script runs to its end, but there is an error beside it that could not be matched to the report."
        return replace(attempt, is_odd=True).updated(reason=reason)
    if not any(step.used_compiler for step in steps):
        reason = "The script, as the bot read it, runs to its end and compiles nothing."
        return replace(attempt, ran_through=False).updated(reason=reason)
    if any(step.skipped_launch for step in steps) and (absence is None or absence.needs_launch):
        return replace(_unlaunched(attempt, setup, absence, standing), is_odd=is_odd)
    if spent:
        return attempt.updated(reason="The script runs to its end, but not every experiment could be run.")
    if is_odd:
        reason = "The script runs to its end. The bot could not tie what is odd about the run to the report."
        return replace(attempt, is_odd=True).updated(reason=reason)
    if absence is None and checks_itself(setup.script, setup.toolchain):
        return attempt.updated(reason="The script runs to its end here, and its own checks pass.")
    if absence is None:
        reason = "The script runs to its end, and the bot could not tell whether the fault is there."
        return attempt.updated(reason=reason)
    if absence.is_luck and not standing.is_later:
        reason = " That does not rule out a failure that depends on the machine. The reporter's stack would help."
        return attempt.updated(reason=absence.sentence + reason * (absence.about != {Complaint.FAILS}))
    return _absent(attempt.updated(reason=absence.sentence), standing)


def _unlaunched(attempt: Attempt, setup: Setup, absence: Absence | None, standing: BuildStanding) -> Attempt:
    """No run says that the fault needs a GPU. It says only what could not be looked at."""
    seen = f"{absence.sentence} " if absence and absence.evidence else ""
    stages = [stage.name for step in setup.baseline.steps for stage in step.stages]
    how_far = f"as far as the {stages[-1]} " if stages else ""
    lacking = "sign of the quoted error" if setup.claim.errors else "error"
    reason = f"{seen}The kernels compile {how_far}with no {lacking}. They were not linked or launched"
    if standing.is_later:  # a GPU would not bring the reporter's release back
        return attempt.updated(reason=f"{reason}, and this is not the reporter's release.")
    reason += ", so this run cannot show a fault in those steps."
    return replace(attempt, needs="gpu").updated(reason=reason)


def _absent(attempt: Attempt, standing: BuildStanding) -> Attempt:
    reason = attempt.findings.reason
    if standing.doubt:
        return attempt.updated(reason=f"{reason} That settles nothing: {standing.doubt}.", question=standing.question)
    reason += _LOOKS_FIXED if standing.is_later else ""
    return attempt.updated(verdict="not-reproduced", reason=reason, is_later_release=standing.is_later)
