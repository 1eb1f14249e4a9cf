"""Renders the comment and its terminal form."""

import functools

import jinja2

from repro_runners.model import Evidence, Findings, code

from . import escaping, history
from .beside import Beside
from .summary import VERDICTS, summary

MAX_COMMENT = 60_000
"""Below GitHub's 65,536, with room for the marker."""
_DIFF_COLOURS = {"-": "31", "+": "32"}


def render_comment(findings: Findings, page_url: str | None = None, beside: Beside | None = None) -> str:
    template = "comparison.md.j2" if findings.comparison else "comment.md.j2"
    render = functools.partial(_render, template, findings, page_url=page_url, beside=beside or Beside())
    return comment if len(comment := render(folded=True)) <= MAX_COMMENT else render(folded=False)


def render_reply(findings: Findings, flags: str, summary_url: str | None, page_url: str | None) -> str:
    return _render("reply.md.j2", findings, flags=flags, summary_url=summary_url, page_url=page_url)


def render_question(findings: Findings) -> str:
    return _render("question.md.j2", findings)


def render_ir(findings: Findings) -> str:
    return _render("ir.md.j2", findings)


def render_text(findings: Findings, colour: bool = False) -> str:
    text = escaping.printable(_render("terminal.txt.j2", findings))
    if not colour:
        return text
    # After the escaping, so that these are the only control characters there are.
    diffs = (item.text for item in summary(findings)["evidence"] if item.is_diff)
    changed = {
        f"    {line}" for diff in diffs for line in escaping.printable(diff).split("\n") if line[:1] in _DIFF_COLOURS
    }
    first, *rest = text.split("\n")
    lines = (f"\x1b[{_DIFF_COLOURS[line[4]]}m{line}\x1b[0m" if line in changed else line for line in rest)
    return "\n".join([f"\x1b[1m{first}\x1b[0m", *lines])


def _render(template: str, findings: Findings, **options: object) -> str:
    return _templates().get_template(template).render(**summary(findings), **options).strip() + "\n"


def _block(evidence: Evidence, lines: int = 80, limit: int = 5000) -> str:
    return escaping.fenced(evidence.text, "diff" if evidence.is_diff else "text", lines, limit)


@functools.cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__), trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.filters.update(sentence=escaping.sentence, cell=escaping.cell, fenced=escaping.fenced)
    templates.filters.update(clipped=escaping.clipped, block=_block, code=code)
    templates.globals.update(verdicts=VERDICTS, fixed=history.fixed)
    return templates
