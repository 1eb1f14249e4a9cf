"""When the bot has something to say that nobody asked for."""

import hashlib
import json
import re
from typing import Any

from bot.intake import Report, read_report
from bot.intake.links import find_links
from repro_runners.model import Cause, Complaint, Findings, Kind, Repro

_MARKED_WISH = re.compile(
    r"\[(?:fea|feature|rfc|enh|enhancement|docs?|tracking)\b|^\W*(?:feature|rfc|proposal|enhancement) ?[:\]]"
    r"|feature request",
    re.I,
)
_WORDED_AS_WISH = re.compile(
    r"^\W*(?:feature|rfc|proposal|enhancement|add|implement|allow|support)\b|would be (?:nice|great|useful)", re.I
)
_WISH_TEMPLATE = re.compile(r"^\W{0,8}(?:feature request\W{0,4}$|is your feature request related)", re.I | re.M)
_SPEED = re.compile(
    r"\b(?:slow(?:er|down|ness|ly)?|perf|performance|speed(?:up)?|faster|latency|throughput|overhead)\b", re.I
)
# A reworded sentence is no new repro. Fingerprints are stored, so a field that the model gains is left out too.
_WORDING: dict[str, Any] = {
    "claim": {"complaints", "fragments", "text"},
    "is_unreleased": True,
    "version_is_demanded": True,
}
_FAULTS = {Complaint.CRASHES, Complaint.HANGS, Complaint.WRONG_RESULT, Complaint.MISSING_OUTPUT, Complaint.CHANGES_CODE}


def fingerprint(report: Report) -> str | None:
    """Equal for two texts that would be investigated alike; None if there is nothing to run."""
    repro = read_report(report)
    links = sorted({link.url for post in (report.body, *report.comments) for link in find_links(post)})
    if not isinstance(repro, Repro) and not links:
        return None
    read = repro.model_dump(mode="json", exclude=_WORDING) if isinstance(repro, Repro) else None
    return hashlib.sha256(json.dumps([read, links], sort_keys=True).encode()).hexdigest()


def is_worth_running(report: Report) -> bool:
    """Not for a report that is marked as a feature request, is about speed, or has no code."""
    title = _title(report)
    if _MARKED_WISH.search(title) or _WISH_TEMPLATE.search(report.body):
        return False
    repro = read_report(report)
    if not isinstance(repro, Repro):
        return not _SPEED.search(title) and any(find_links(report.body))
    if repro.claim.errors or repro.claim.complaints & _FAULTS:
        return True
    about_speed = _SPEED.search(title) or (
        _SPEED.search(report.body) and not repro.claim.fragments and not repro.switches
    )
    return not about_speed


def is_worth_posting(findings: Findings, report: Report) -> bool:
    """Only with a clear verdict, and a measured fact that the issue does not state already."""
    stated = _plain("\n".join((report.title, report.body, *report.comments)))
    if findings.verdict == "not-reproduced" and not _WORDED_AS_WISH.search(_title(report)):
        # On another release, or after changes of ours, a passing run says too little.
        return bool(findings.environment and findings.environment.version in stated and not findings.adaptations)
    if findings.verdict != "reproduced":
        return False
    measured = [cause for cause in findings.causes if cause.basis == "measured" and cause.kind is not Kind.AS_REPORTED]
    facts = [*(fact for cause in measured for fact in _facts(cause)), *findings.triggers]
    if history := findings.history:
        facts += filter(None, [history.first_bad, history.fixed_in])
    return any(_plain(fact) not in stated for fact in facts)


def _title(report: Report) -> str:
    return report.title or report.body.lstrip().partition("\n")[0][:300]


def _facts(cause: Cause) -> list[str]:
    """What a cause adds, each as it would be written in a report."""
    switches = [switch.partition("=")[0] for switch in (cause.switch or "").split()]
    lines = [line for item in cause.evidence for line in item.text.split("\n") if line.strip()]
    match cause.kind:
        case Kind.FLAG_CRASHES | Kind.PRINTER_FAILURE | Kind.FLAG_SILENT:
            return [*switches, *filter(None, [cause.site and cause.site.rpartition("/")[2].partition(":")[0]])]
        case Kind.PASS_FAILURE | Kind.OUTPUT_ELIMINATED:
            return [*switches, (cause.pass_name or "").rpartition(".")[2]]
        case Kind.SCRIPT_ERROR if cause.site and "/" in cause.site:  # a diagnostic, which the reporter has read
            return []
    return [*filter(None, [cause.site]), *(line.lstrip("+-") for line in lines[:3])]


def _plain(text: str) -> str:
    return " ".join(text.lower().split())
