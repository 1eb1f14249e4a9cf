"""Reads a whole report."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass

from repro_runners.model import Repro, Verdict, code
from repro_runners.toolchains import TOOLCHAINS, Toolchain

from . import facts
from .assembly import assemble
from .blocks import MAX_NESTING, TooDeep
from .claims import read_claim
from .mending import mend
from .segments import Form, Segment, split_segments
from .text import unescape

MAX_BYTES = 2 << 20
_MAX_SCRIPTS = 5


@dataclass(frozen=True)
class Report:
    body: str
    title: str = ""
    comments: tuple[str, ...] = ()
    date: datetime.date | None = None
    repository: str | None = None
    """owner/name; a hint at the toolchain."""


@dataclass(frozen=True)
class Refusal:
    """Why there is nothing to run, and what would change that."""

    reason: str
    verdict: Verdict = "no-repro"


def read_report(report: Report) -> Repro | Refusal:
    posts = (report.body, *report.comments)
    if sum(len(post.encode(errors="replace")) for post in posts) > MAX_BYTES:
        return Refusal(f"The thread is over {MAX_BYTES >> 20} MB, more than the bot reads. Attach long logs as files.")
    try:
        segments = [
            Segment(Form.PROSE, [report.title]),
            *(segment for post in posts for segment in split_segments(post)),
        ]
    except TooDeep:
        return Refusal(f"Quotes are nested more than {MAX_NESTING} deep, more than the bot reads.")
    toolchain = _toolchain(segments, report.repository)
    if toolchain is None:
        return _nothing_to_run(segments)
    assembly = assemble(segments, toolchain)
    if not assembly.scripts:
        return _nothing_to_run(segments, assembly.missing)
    readings = [mend(script, toolchain) for script in assembly.scripts]
    scripts = [*(each[0] for each in readings), *(script for each in readings for script in each[1:])][:_MAX_SCRIPTS]
    sentences = unescape("\n".join(segment.text for segment in segments if segment.form is Form.PROSE))
    text = "\n".join(segment.text for segment in segments if segment.form is not Form.PYTHON)
    comments = "\n".join(
        line.partition("#")[2] for segment in segments if segment.form is Form.PYTHON for line in segment.lines
    )
    return Repro(
        toolchain=toolchain.name,
        scripts=tuple(scripts),
        claim=read_claim(segments, assembly.outputs, scripts, toolchain),
        date=report.date or facts.date(text),
        versions=facts.versions(comments, "", toolchain) | facts.versions(text, sentences, toolchain),
        commit=facts.commit(text),
        python=facts.python_version(text),
        cuda=facts.cuda_version(text),
        architecture=facts.architecture(sentences) or facts.architecture(text),
        platform=facts.platform(sentences),
        switches=facts.switches(sentences, toolchain),
    )


def _toolchain(segments: Sequence[Segment], repository: str | None) -> Toolchain | None:
    listings = "\n".join(segment.text for segment in segments if segment.form in (Form.PYTHON, Form.SHELL))
    fitting = [toolchain for toolchain in TOOLCHAINS.values() if re.search(toolchain.code_signs, listings)]
    at_home = [toolchain for toolchain in TOOLCHAINS.values() if (repository or "").lower() in toolchain.repositories]
    by_flag = [
        toolchain for toolchain in TOOLCHAINS.values() if any(prefix in listings for prefix in toolchain.flag_prefixes)
    ]
    return next(iter(fitting + at_home + by_flag), None)


def _nothing_to_run(segments: Sequence[Segment], missing: Sequence[str] = ()) -> Refusal:
    if missing:
        return Refusal(f"{code(missing[0])} is run, but it is not in the report. Paste it or attach it.")
    if any(segment.form is Form.NATIVE for segment in segments):
        return Refusal("C++ tests and programs are not supported. A Python script that shows the fault can be run.")
    if any(segment.form is Form.PYTHON for segment in segments):
        return Refusal(
            f"The code in the report uses none of the compilers that the bot knows: {', '.join(TOOLCHAINS)}."
        )
    return Refusal("The report holds no script. Paste a Python script that shows the fault.")
