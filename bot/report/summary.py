"""What the comment, the terminal and the page all say about the findings."""

from typing import Any

from repro_runners.model import Findings, Kind

from . import history

_VERDICTS = {
    "reproduced": "Reproduced",
    "not-reproduced": "Not reproduced",
    "inconclusive": "Inconclusive",
    "no-repro": "Nothing to run",
    "fixed": "Fixed",
    "not-fixed": "Not fixed",
    "fails-differently": "Fails differently",
}
_DEVICES = {"cpu": "", "compile-only": " (compile-only, no GPU)", "gpu": " (on a GPU)"}


def summary(findings: Findings) -> dict[str, Any]:
    """The templates' variables."""
    first, environment = next(iter(findings.causes), None), findings.environment
    device = _DEVICES[environment.device] if environment else ""
    is_quote = findings.witness is not None and findings.witness.sign == "quote"
    return {
        "findings": findings,
        "verdict": _VERDICTS[findings.comparison.result if findings.comparison else findings.verdict],
        "device": device,
        "where": f" on {environment.toolchain} {environment.version}{device}" if environment else "",
        "headline": " ".join(filter(None, [history.headline(findings.history, is_quote), findings.reason])),
        "first": first,
        "lead": _lead(findings),
        "evidence": [*(item for cause in findings.causes for item in cause.evidence), *findings.evidence],
        "history": history.details(findings.history),
        "ranges": history.ranges(findings.history),
        "commands": (first and first.commands) or findings.commands,
    }


def _lead(findings: Findings) -> str:
    if not findings.causes or findings.causes[0].kind is Kind.AS_REPORTED:
        return "No cause found"
    # A check in the compiler's own files may itself be the fault.
    is_rejection = findings.causes[0].kind is Kind.SCRIPT_ERROR and "/" in (findings.causes[0].site or "")
    if findings.causes[0].kind is Kind.WRONG_RESULT or is_rejection:
        return "Measured"
    if findings.causes[0].kind in (Kind.PASS_FAILURE, Kind.PRINTER_FAILURE, Kind.EMPTY_ERROR):
        return "Where to look"
    return "Likely cause" if findings.causes[0].basis == "measured" else "Suspected, not measured"
