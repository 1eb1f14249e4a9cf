"""Reads a whole report."""

import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from repro_runners.model import MAX_STEPS, Repro, Script, Verdict, code
from repro_runners.scripts import source
from repro_runners.toolchains import TOOLCHAINS, Toolchain, in_any

from .claims.claim import read_claim
from .claims.claim_text import claim_text
from .listings.assembly import assemble
from .listings.printed_code import with_printed_code_as_output
from .listings.programs import MAX_PROGRAM
from .listings.prose_calls import with_prose_calls
from .listings.scriptless import project_test, replayed_ir
from .listings.timeline import Timeline, follow
from .machine import builds, facts, versions
from .machine.platforms import other_device, platform, unsaid_device
from .machine.predecessors import predecessor
from .markup.block_limits import within_limits
from .markup.blocks import MAX_NESTING, TooDeep
from .markup.comments import comments_of
from .markup.segments import Form, Segment, text_of
from .markup.splitting import split_post
from .markup.text import clean_lines, straighten
from .mending import mend
from .mending.effort import one_reports_effort
from .overrides import Overrides

MAX_BYTES = 2 << 20
_MAX_SCRIPTS = 5
_KNOWN = ", ".join(name for name, toolchain in TOOLCHAINS.items() if not toolchain.in_reports.successor)
_COMMAND = re.compile(r"^ {0,3}/repro\b.*", re.M)
_TRACED_FILE = re.compile(r'File "([^"\n]{1,400})", line \d')
_OWN_FILES = in_any(lambda toolchain: toolchain.errors.own_files)
_REMARK = re.compile(r"(?<!\S)#.*")
_IMAGE = re.compile(r"!\[[^\[\]]{0,200}+\]\(|<img ")


@dataclass(frozen=True)
class Report:
    body: str
    title: str = ""
    comments: tuple[str, ...] = ()
    date: datetime.date | None = None
    repository: str | None = None
    """owner/name; a hint at the toolchain."""
    toolchain: str | None = None
    """The repository's own choice, which goes before any sign in the text."""
    overrides: Overrides = field(default_factory=Overrides)
    may_use_gpu: bool = True


@dataclass(frozen=True)
class Refusal:
    """Why there is nothing to run, and what would change that."""

    reason: str
    verdict: Verdict = "no-repro"
    question: str = ""
    """What to ask the reporter, if one answer would give something to run."""


def read_report(report: Report) -> Repro | Refusal:
    if sum(len(post.encode(errors="replace")) for post in (report.title, report.body, *report.comments)) > MAX_BYTES:
        return Refusal(f"The thread is over {MAX_BYTES >> 20} MB, more than the bot reads. Attach long logs as files.")
    try:
        with one_reports_effort() as effort:
            repro = _with_overrides(report)
    except TooDeep:
        return Refusal(f"Quotes are nested more than {MAX_NESTING} deep, more than the bot reads.")
    except RecursionError:
        return Refusal("An expression in the script is nested too deeply to read. Split it into several statements.")
    if effort.is_spent and isinstance(repro, Repro) and not all(map(source.parse, repro.scripts[0].sources)):
        return Refusal("The report has more broken code than the bot mends. Paste one script, with its indentation.")
    return repro


def _with_overrides(report: Report) -> Repro | Refusal:
    # The version in an earlier command is not the reporter's.
    report = replace(report, comments=tuple(_COMMAND.sub("", comment) for comment in report.comments))
    repro = _read(report)
    given = _read(replace(report, body=report.overrides.code, title="", comments=())) if report.overrides.code else None
    if isinstance(given, Repro):
        theirs = _read(replace(report, comments=(*report.comments, report.overrides.code or "")))
        scripts = {"scripts": given.scripts, "toolchain": given.toolchain}
        repro = theirs.model_copy(update=scripts) if isinstance(theirs, Repro) else given
    return report.overrides.applied_to(repro) if isinstance(repro, Repro) else repro


def _read(report: Report) -> Repro | Refusal:
    title = Segment(Form.PROSE, clean_lines(straighten(report.title)))
    posts = (segment for post in (report.body, *report.comments) for segment in split_post(post))
    segments = with_printed_code_as_output(within_limits([title, *posts]))
    timeline = follow(segments)
    missing: list[str] = []
    for toolchain in _toolchains(segments, report):
        assembly = assemble(timeline, toolchain)
        if assembly.scripts:
            scripts = _mended(with_prose_calls(assembly.scripts, segments, toolchain), toolchain)
            repro = _repro(report, segments, timeline, assembly.scripts, scripts, toolchain)
            said = "\n".join((report.title, report.body, *report.comments, *report.overrides.versions))
            older = None if report.toolchain == toolchain.name else predecessor(repro, said, report.repository)
            return _repro(report, segments, timeline, assembly.scripts, scripts, older) if older else repro
        missing += assembly.missing
    test, likely = project_test([step for _, step in timeline.steps]), _toolchains(segments, report)
    if test and likely:
        return _repro(report, segments, timeline, [test], [test], likely[0])
    for toolchain in TOOLCHAINS.values():
        if script := replayed_ir(segments, toolchain, timeline.terminal.flags(toolchain.switches.flag_prefixes)):
            return _repro(report, segments, timeline, [script], [script], toolchain)
    return _nothing_to_run(segments, timeline, missing)


def _toolchains(segments: Sequence[Segment], report: Report) -> list[Toolchain]:
    """Likeliest first: by the repository's setting, the code, the repository's name, and being named."""
    listings = "\n".join([_REMARK.sub("", text_of(segments, Form.PYTHON)), text_of(segments, Form.SHELL)])
    words = text_of(segments, Form.PROSE, Form.SHELL).lower()
    known = TOOLCHAINS.values()
    chosen = [toolchain for toolchain in known if toolchain.name == report.toolchain]
    fitting = [toolchain for toolchain in known if re.search(toolchain.in_reports.code_signs, listings)]
    at_home = [toolchain for toolchain in known if (report.repository or "").lower() in toolchain.repository.names]
    named = [toolchain for toolchain in known if any(alias in words for alias in toolchain.in_reports.aliases)]
    # A snippet with no imports may have only its decorator to go by, which several libraries share.
    # The tracker's own form, which is not read as the reporter's words, then tells whose it is.
    decorators, whole = set(re.findall(r"(?m)^ *@(\w+)", listings)), report.body.lower()
    decorated = (toolchain for toolchain in known if decorators & toolchain.mending.usual_names.keys())
    by_form = [toolchain for toolchain in decorated if any(alias in whole for alias in toolchain.in_reports.aliases)]
    # Of those that fit, the tracker's own compiler comes first, or one that is built on it.
    own = {toolchain.package for toolchain in at_home}
    fitting.sort(key=lambda toolchain: own.isdisjoint((toolchain.package, *toolchain.distribution.dependencies)))
    return list(dict.fromkeys(chosen + fitting + at_home + named + by_form))


def _mended(scripts: list[Script], toolchain: Toolchain) -> list[Script]:
    """The likeliest reading of every script comes before the second of any."""
    readings = [mend(script, toolchain) for script in scripts]
    return [*(each[0] for each in readings), *(script for each in readings for script in each[1:])][:_MAX_SCRIPTS]


def _repro(
    report: Report,
    segments: Sequence[Segment],
    timeline: Timeline,
    typed: list[Script],
    scripts: list[Script],
    toolchain: Toolchain,
) -> Repro:
    sentences, comments, machine = text_of(segments, Form.PROSE), comments_of(segments), text_of(segments, Form.MACHINE)
    setup, printed = f"{sentences}\n{machine}", text_of(segments, Form.SHELL, Form.OUTPUT)
    text = f"{setup}\n{printed}"
    noted = versions.beside_query(typed[0].longest_source, toolchain) if typed else ""
    packages = versions.packages(comments, noted, toolchain) | versions.packages(text, setup, toolchain)
    commit, version = builds.commit(text, toolchain), packages.get(toolchain.package)
    is_unreleased = bool(commit) or builds.is_unreleased(setup, printed, version, toolchain)
    claim = read_claim(segments, timeline.outputs, scripts, toolchain)
    elsewhere = platform(sentences, machine, printed) or other_device(text, toolchain)
    return Repro(
        toolchain=toolchain.name,
        scripts=tuple(scripts),
        claim=claim.model_copy(update={"text": claim_text(segments, typed, toolchain)}),
        date=report.date or facts.date(text),
        versions=packages,
        commit=commit,
        is_unreleased=is_unreleased,
        python=versions.python(text),
        architecture=facts.architecture(setup) or facts.architecture(text),
        platform=elsewhere or unsaid_device("\n".join([text, *scripts[0].sources]), claim, toolchain),
        switches=facts.switches(f"{sentences}\n{comments}", toolchain),
        remarks=tuple(_limits_met(segments, timeline)),
    )


def _limits_met(segments: Sequence[Segment], timeline: Timeline) -> Iterator[str]:
    if len(timeline.steps) > MAX_STEPS:
        yield f"Only the first {MAX_STEPS} commands of the report are run."
    if unread := sum(segment.form is Form.UNREAD for segment in segments):
        yield f"The report has more blocks of code than the bot reads, and {unread} of them went unread."


def _nothing_to_run(segments: Sequence[Segment], timeline: Timeline, missing: Sequence[str]) -> Refusal:
    forms = {segment.form for segment in segments}
    run = [word for _, step in timeline.steps if step.is_python for word in step.argv if word.endswith(".py")]
    # Without one, the report may be about installing, documentation or anything else.
    has_trace = any(
        re.search(_OWN_FILES, path) for path in _TRACED_FILE.findall(text_of(segments, Form.OUTPUT, Form.SHELL))
    )
    words = text_of(segments, Form.PROSE, Form.SHELL, Form.OUTPUT).lower()
    is_named = any(alias in words for toolchain in TOOLCHAINS.values() for alias in toolchain.in_reports.aliases)
    if timeline.too_long:
        return Refusal(f"The script is over {MAX_PROGRAM // 1000} kB, more than the bot reads. Cut it down.")
    if Form.UNREAD in forms:
        return Refusal("The report has more blocks of code than the bot reads. Put the script in one block.")
    if absent := missing or (run if not timeline.listings else []):
        reason = f"{code(absent[0])} is run, but the bot did not find it in the report. Paste it or attach it."
        return Refusal(
            reason, question=f"Could you paste {code(absent[0])}, or attach it?" if has_trace or is_named else ""
        )
    if Form.NATIVE in forms:
        return Refusal("C++ tests and programs are not supported. A Python script that shows the fault can be run.")
    if timeline.listings:
        return Refusal(f"The bot found no program in the report that uses a compiler it knows: {_KNOWN}.")
    question = "Could you paste a Python script that ends in this error?" if has_trace else ""
    if _IMAGE.search(text_of(segments, Form.PROSE)):
        reason = "The bot found no script in the report, and does not read images. Paste the script as text."
        return Refusal(reason, question=question)
    reason = "The bot found no script in the report. Paste a Python script that shows the fault."
    return Refusal(reason, question=question)
