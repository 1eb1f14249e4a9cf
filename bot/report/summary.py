"""What the comment, the terminal and the page all say about the findings."""

from typing import Any

from repro_runners.model import Findings, Kind, Suspect

from . import history
from .by_hand import by_hand
from .first_screen import first_screen

VERDICTS = {
    "reproduced": "Reproduced",
    "not-reproduced": "Not reproduced",
    "inconclusive": "Inconclusive",
    "no-repro": "Nothing to run",
    "fixed": "Fixed",
    "not-fixed": "Not fixed",
    "fails-differently": "Fails differently",
}
_DEVICES = {"cpu": "", "compile-only": " (compile-only, no GPU)", "gpu": " (on a GPU)"}
_MAX_REMARKS = 6
# Where it was measured (docs/measurements.md), the first is right little more than half the time.
_SUSPECTS_LEAD = "Files worth reading, best guess first"
_PLACES = (Kind.PASS_FAILURE, Kind.PRINTER_FAILURE, Kind.EMPTY_ERROR, Kind.FRONTEND_FAILURE, Kind.BACKEND_FAILURE)


def summary(findings: Findings) -> dict[str, Any]:
    """The templates' variables."""
    first, environment = next(iter(findings.causes), None), findings.environment
    device = _DEVICES[environment.device] if environment else ""
    is_quote = findings.witness is not None and findings.witness.sign == "quote"
    evidence = [*(item for cause in findings.causes for item in cause.evidence), *findings.evidence]
    changes = (findings.history.came, findings.history.went) if findings.history else ()
    evidence += [change.hunk for change in changes if change and change.hunk]
    others = [
        f"{'Also' if cause.basis == 'measured' else 'Suspected, not measured'}: {cause.summary}"
        for cause in findings.causes[1:3]
    ]
    notes = [*history.details(findings.history), *others, *findings.remarks[:_MAX_REMARKS]]
    return {
        "screen": first_screen(findings, evidence, notes),
        "suspects": [(suspect, _link(suspect)) for suspect in findings.suspects],
        "suspects_lead": _SUSPECTS_LEAD,
        "findings": findings,
        "verdict": VERDICTS[findings.comparison.result if findings.comparison else findings.verdict],
        "device": device,
        "where": f" on {environment.toolchain} {environment.name}{device}" if environment else "",
        "headline": " ".join(filter(None, [history.headline(findings.history, is_quote), findings.reason])),
        "first": first,
        "lead": _lead(findings),
        "evidence": evidence,
        "history": history.details(findings.history),
        "ranges": history.ranges(findings.history),
        "by_hand": by_hand(findings),
    }


def _lead(findings: Findings) -> str:
    first = next(iter(findings.causes), None)
    if first is None or (first.kind is Kind.AS_REPORTED and not (first.layer or first.next_step)):
        return "No cause found"
    if first.basis != "measured":
        return "Suspected, not measured"
    # A check in the compiler's own files may itself be the fault.
    is_own_check = first.kind is Kind.SCRIPT_ERROR and "/" in (first.site or "")
    if first.kind in (Kind.WRONG_RESULT, Kind.AS_REPORTED) or is_own_check:
        return "Measured"
    return "Where to look" if first.kind in _PLACES else "Likely cause"


def _link(suspect: Suspect) -> str | None:
    """The model allows no character in these parts that could end a link."""
    line = f"#L{suspect.line}" if suspect.line else ""
    return suspect.revision and f"https://github.com/{suspect.repository}/blob/{suspect.revision}/{suspect.file}{line}"
