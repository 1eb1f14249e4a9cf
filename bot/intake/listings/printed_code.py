"""Finds the blocks that parse as Python and are output all the same: printed IR, arrays, `x = 3`."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.intake.markup import prose
from bot.intake.markup.segments import Form, Segment
from bot.intake.markup.unfenced import introduces_output
from bot.intake.mending import parseable
from bot.intake.python import names
from bot.intake.python.python_lines import IMPORT
from bot.intake.python.splicing import top_level_names
from repro_runners.toolchains import TOOLCHAINS

from .programs import MAX_PROGRAM

# No script starts with an array that it makes and drops.
_PRINTED_ARRAY = re.compile(r"\(?(?:\w{0,12}[Aa]rray|tensor)\((?:[-\d\[]|nan|inf|True|False)")


def with_printed_code_as_output(segments: Sequence[Segment]) -> list[Segment]:
    blocks = [index for index, segment in enumerate(segments) if segment.form is Form.PYTHON]
    texts = {index: segments[index].text + "\n" for index in blocks if len(segments[index].text) < MAX_PROGRAM}
    values = {index for index in blocks[1:] if _PRINTED_ARRAY.match(texts.get(index, ""))}
    values |= {index for index in texts if _is_generated(index, texts) or _is_logged(index, texts, segments)}
    suspects = [
        index
        for index, text in texts.items()
        if not IMPORT.search(text) and introduces_output(prose.lead_in(segments, index).rpartition("\n")[2])
    ]
    result = [replace(one, form=Form.OUTPUT) if index in values else one for index, one in enumerate(segments)]
    programs = [parseable(text) for index, text in texts.items() if index not in suspects] if suspects else []
    offered = {name for text in programs for name in top_level_names(text)}
    wanted = {name for text in programs for name in names.undefined(text)}
    for index in suspects if programs else []:
        text = parseable(texts[index])
        if not names.undefined(text) & offered and not top_level_names(text) & wanted:
            result[index] = replace(segments[index], form=Form.OUTPUT)
    return result


def _is_generated(index: int, texts: dict[int, str]) -> bool:
    """A compiler's own output may be a whole program for another compiler."""
    signs = (one.in_reports for one in TOOLCHAINS.values() if re.search(one.in_reports.generated_code, texts[index]))
    return any(re.search(one.code_signs, texts[earlier]) for one in signs for earlier in texts if earlier < index)


def _is_logged(index: int, texts: dict[int, str], segments: Sequence[Segment]) -> bool:
    """It is a definition below a whole script that has no use for it, and the log next to it has all its lines."""
    text, first = texts[index], min(texts)
    log = next((one for one in segments[index + 1 : index + 3] if one.form is Form.OUTPUT), None)
    if log is None or index == first or IMPORT.search(text) or not IMPORT.search(texts[first]):
        return False
    if not set(filter(None, text.split("\n"))) <= set(log.lines):
        return False
    return bool(defined := top_level_names(parseable(text))) and not defined & names.mentioned(parseable(texts[first]))
