"""Which reports get a run that nobody asked for."""

import hashlib
import json
import re
from typing import Any

from bot.intake import Report
from bot.intake.links import find_links
from repro_runners.model import Complaint, Repro

from .limited_reading import read_within_limits

_MARKED_WISH = re.compile(
    r"\[(?:fea|feature|rfc|enh|enhancement|docs?|tracking)\b|^\W*(?:feature|rfc|proposal|enhancement) ?[:\]]"
    r"|feature request",
    re.I,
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
    repro = read_within_limits(report)
    links = sorted({link.url for post in (report.body, *report.comments) for link in find_links(post)})
    if not isinstance(repro, Repro) and not links:
        return None
    read = repro.model_dump(mode="json", exclude=_WORDING) if isinstance(repro, Repro) else None
    return hashlib.sha256(json.dumps([read, links], sort_keys=True).encode()).hexdigest()


def is_worth_running(report: Report) -> bool:
    """Not for a report that is marked as a feature request, is about speed, or has no code."""
    title = title_of(report)
    if _MARKED_WISH.search(title) or _WISH_TEMPLATE.search(report.body):
        return False
    repro = read_within_limits(report)
    if not isinstance(repro, Repro):
        has_links = any(link for post in (report.body, *report.comments) for link in find_links(post))
        return not _SPEED.search(title) and (has_links or bool(repro.question))
    if repro.claim.errors or repro.claim.complaints & _FAULTS:
        return True
    about_speed = _SPEED.search(title) or (
        _SPEED.search(report.body) and not repro.claim.fragments and not repro.switches
    )
    return not about_speed


def title_of(report: Report) -> str:
    return report.title or report.body.lstrip().partition("\n")[0][:300]
