"""Renders the comment and its terminal form."""

import functools

import jinja2

from repro_runners.model import Evidence, Findings, Kind, code

from . import escaping, history

MAX_COMMENT = 60_000
"""Below GitHub's 65,536, with room for the marker."""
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


def render_comment(findings: Findings) -> str:
    template = "comparison.md.j2" if findings.comparison else "comment.md.j2"
    comment = _render(template, findings, folded=True)
    return comment if len(comment) <= MAX_COMMENT else _render(template, findings, folded=False)


def render_text(findings: Findings) -> str:
    return escaping.printable(_render("terminal.txt.j2", findings, folded=True))


def _render(template: str, findings: Findings, folded: bool) -> str:
    first = findings.causes[0] if findings.causes else None
    evidence = [*(item for cause in findings.causes for item in cause.evidence), *findings.evidence]
    text = (
        _templates()
        .get_template(template)
        .render(
            findings=findings,
            verdict=_VERDICTS[findings.comparison.result if findings.comparison else findings.verdict],
            device=_DEVICES[findings.environment.device] if findings.environment else "",
            headline=" ".join(filter(None, [history.headline(findings.history), findings.reason])),
            history=history.details(findings.history),
            ranges=history.ranges(findings.history),
            where=_where(findings),
            first=first,
            lead=_lead(findings),
            evidence=evidence,
            commands=(first and first.commands) or findings.commands,
            folded=folded,
        )
    )
    return text.strip() + "\n"


def _where(findings: Findings) -> str:
    environment = findings.environment
    return f" on {environment.toolchain} {environment.version}{_DEVICES[environment.device]}" if environment else ""


def _lead(findings: Findings) -> str:
    if not findings.causes or findings.causes[0].kind is Kind.AS_REPORTED:
        return "No cause found"
    return "Likely cause" if findings.causes[0].basis == "measured" else "Suspected, not measured"


def _block(evidence: Evidence, lines: int = 80, limit: int = 5000) -> str:
    return escaping.fenced(evidence.text, "diff" if evidence.is_diff else "text", lines, limit)


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.filters.update(
        sentence=escaping.sentence,
        cell=escaping.cell,
        fenced=escaping.fenced,
        clipped=escaping.clipped,
        block=_block,
        code=code,
    )
    return templates
