"""Turns what one script showed on one release into a verdict."""

from dataclasses import dataclass, replace
from typing import Literal

from ..experiments.case import FLAKY_RUNS, Case
from ..model import Cause, Complaint, Dossier, Evidence, Findings, Kind, Script, SourceTree, Witness
from ..scripts.by_hand import commands
from ..trials.obstacles import Obstacle

_OUTPUT_LINES = 6


@dataclass(frozen=True)
class Attempt:
    findings: Findings
    final: bool
    """Trying another release would add nothing."""
    needs: Literal["gpu"] | None = None
    ran_through: bool = True
    source: SourceTree | None = None
    dossier: Dossier | None = None

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        return self.findings.verdict == "reproduced", self.ran_through, self.findings.environment is not None

    def updated(self, **fields: object) -> "Attempt":
        return replace(self, findings=self.findings.model_copy(update=fields))

    def remarking(self, remark: str) -> "Attempt":
        return self.updated(remarks=(*self.findings.remarks, remark))

    def as_remark(self) -> str:
        if not (environment := self.findings.environment):
            return self.findings.reason
        result = "does not show it" if self.findings.verdict == "not-reproduced" else "gave no verdict"
        return f"Also tried: {environment.toolchain} {environment.version}, which {result}."


def blocked(obstacle: Obstacle, script: Script | None = None) -> Attempt:
    findings = Findings(
        verdict="inconclusive",
        reason=obstacle.reason,
        evidence=obstacle.evidence,
        commands=commands({"as reported": script}) if script else "",
    )
    return Attempt(findings, not obstacle.other_release_may_help, obstacle.needs, False, obstacle.source)


def conclude(case: Case, causes: list[Cause], doubt: str | None, spent: str | None = None) -> Attempt:
    remarks = list(case.remarks)
    if case.shown_in is not None:
        remarks.insert(0, f"It comes and goes: {case.shown_in} of {FLAKY_RUNS} runs show it.")
    if spent:
        remarks.append(f"The investigation's budget of {spent} ran out before all experiments were done.")
    by_hand = commands({"as reported": case.script})
    measured = any(cause.basis == "measured" for cause in causes)
    if case.seen and not measured:
        summary = "The run shows what the report describes, and no experiment that was run explains it."
        causes = [*causes, Cause(kind=Kind.AS_REPORTED, summary=summary, evidence=(case.seen,), commands=by_hand)]
    ordered = tuple(sorted(causes, key=lambda cause: (cause.basis != "measured", list(Kind).index(cause.kind))))
    findings = Findings(
        verdict="reproduced", causes=ordered, remarks=tuple(remarks), triggers=tuple(case.triggers), commands=by_hand
    )
    if measured or case.seen:
        return Attempt(findings, final=True).updated(witness=_witness(case))
    attempt = Attempt(findings, final=bool(spent)).updated(evidence=() if causes else _backing(case))
    if _needs_values(case):
        reason = "The kernels compile, but the report is about what they do when they run. That needs a real GPU."
        reason = f"{case.ruled_out[0]} {reason}" if case.ruled_out else reason
        return replace(attempt, needs="gpu").updated(verdict="inconclusive", reason=reason)
    if doubt := doubt or _doubt(case, spent):
        return attempt.updated(verdict="inconclusive", reason=f"The script passes here, but {doubt}.")
    return attempt.updated(verdict="not-reproduced", reason=_what_did_not_happen(case))


def _witness(case: Case) -> Witness | None:
    if case.witness is None and (case.failure or case.quotes):
        case.testify("failure" if case.failure else "quote")
    return case.witness


def _needs_values(case: Case) -> bool:
    about_running = case.complains_of(
        Complaint.WRONG_RESULT, Complaint.MISSING_OUTPUT, Complaint.HANGS, Complaint.CRASHES, Complaint.FAILS
    )
    claim = case.repro.claim
    quoted = claim.errors or claim.outputs or any(step.quoted for step in case.script.steps)
    return any(step.skipped_launch for step in case.baseline.steps) and (about_running or bool(quoted))


def _doubt(case: Case, spent: str | None) -> str | None:
    if spent:
        return "not every experiment could be run"
    if case.toolchain.compiles_for_gpu and not any(step.stages or step.output for step in case.baseline.steps):
        return "it compiles nothing. Call the kernel, or give it a signature"
    return None


def _what_did_not_happen(case: Case) -> str:
    claim = case.repro.claim
    if case.ruled_out:
        return case.ruled_out[0]
    if claim.errors:
        return "The script runs to its end without the quoted error."
    if claim.outputs or any(step.quoted for step in case.script.steps):
        return "The script runs to its end, and no run shows the fault in the report."
    return "The script runs to its end, and no experiment shows a fault."


def _backing(case: Case) -> tuple[Evidence, ...]:
    if case.ruled_out:
        return (case.ruled_out[1],)
    last = case.baseline.steps[-1]
    lines = last.shown.splitlines()
    if not lines or last.skipped_launch or len(lines) > 10 * _OUTPUT_LINES:
        return ()
    return (Evidence(title="What it prints", text="\n".join(line[:400] for line in lines[-_OUTPUT_LINES:])),)
