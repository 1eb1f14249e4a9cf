"""Which findings get a comment that nobody asked for."""

import re
from collections.abc import Iterable

from bot.intake import Report
from repro_runners.model import Cause, Findings, Kind

from .admission import title_of

_WORDED_AS_WISH = re.compile(
    r"^\W*(?:feature|rfc|proposal|enhancement|add|implement|allow|support)\b|would be (?:nice|great|useful)", re.I
)
_WORDED_AS_QUESTION = re.compile(r"\?\W*$|\bquestion\b|^\W*(?:how|why|what|can|is there|help|qst)\b", re.I)
_NO_BUG_LABEL = re.compile(r"question|feature|enhancement|rfc|discussion", re.I)


def is_worth_asking(findings: Findings, report: Report, labels: Iterable[str]) -> bool:
    """Never of someone who wishes for a feature or asks a question: they owe nobody a repro."""
    title = title_of(report)
    is_no_bug = (
        _WORDED_AS_WISH.search(title) or _WORDED_AS_QUESTION.search(title) or any(map(_NO_BUG_LABEL.search, labels))
    )
    return bool(findings.question) and not is_no_bug


def is_worth_posting(findings: Findings, report: Report) -> bool:
    """Only with a measured fact that the issue does not state already."""
    stated = _plain("\n".join((report.title, report.body, *report.comments)))
    if findings.verdict == "not-reproduced" and not _WORDED_AS_WISH.search(title_of(report)):
        if findings.is_later_release:  # the reporter cannot easily have tried that
            return True
        # On another release, or after changes of ours, a passing run says too little.
        environment = findings.environment
        is_named = (
            environment is not None
            and (environment.commit[:7] if environment.commit else environment.version) in stated
        )
        return is_named and not findings.adaptations
    # That the print survives every pass is measured, though the cache is only inferred.
    if any(cause.kind is Kind.STALE_CACHE and cause.basis == "inferred" for cause in findings.causes):
        return findings.verdict != "reproduced" and findings.environment is not None
    if findings.verdict != "reproduced":
        return False
    measured = [cause for cause in findings.causes if cause.basis == "measured" and cause.kind is not Kind.AS_REPORTED]
    facts = [*(fact for cause in measured for fact in _facts(cause)), *findings.triggers]
    # Where a diagnostic is raised is no news to someone who has read it.
    if any(cause.kind is not Kind.SCRIPT_ERROR for cause in measured):
        facts += [suspect.file.rpartition("/")[2] for suspect in findings.suspects[:1]]
    if history := findings.history:
        facts += filter(None, [history.first_bad, history.fixed_in])
    return any(_plain(fact) not in stated for fact in facts)


def _facts(cause: Cause) -> list[str]:
    """What a cause adds, each as it would be written in a report."""
    switches = [switch.partition("=")[0] for switch in (cause.switch or "").split()]
    lines = [line for item in cause.evidence for line in item.text.split("\n") if line.strip()]
    match cause.kind:
        case Kind.FLAG_CRASHES | Kind.PRINTER_FAILURE | Kind.FLAG_SILENT:
            return [*switches, *filter(None, [cause.site and cause.site.rpartition("/")[2].partition(":")[0]])]
        case Kind.FRONTEND_FAILURE:  # a traceback has the file, though seldom with our line number
            return [(cause.site or "").rpartition("/")[2].partition(":")[0]]
        case Kind.BACKEND_FAILURE:
            rejected = [line[2:] for line in lines if line.startswith("> ")]
            return [*filter(None, [cause.switch, cause.pass_name]), *rejected]
        case Kind.PASS_FAILURE | Kind.OUTPUT_ELIMINATED:
            return [*switches, (cause.pass_name or "").rpartition(".")[2]]
        case Kind.SCRIPT_ERROR if cause.site and "/" in cause.site:  # a diagnostic, which the reporter has read
            return []
    return [*filter(None, [cause.site]), *(line.lstrip("+-") for line in lines[:3])]


def _plain(text: str) -> str:
    return " ".join(text.lower().split())
