"""Chooses the blocks of Python that are read, since each one costs a parse and may be joined to others."""

import re
from collections.abc import Sequence
from dataclasses import replace

from bot.intake.python.python_lines import IMPORT
from repro_runners.toolchains import TOOLCHAINS

from .segments import Form, Segment

MAX_BLOCKS = 40
"""Of any size."""
_MAX_SMALL = 200
_SMALL = 300
_MAX_LATE_SCRIPTS = 5
MAX_READ = MAX_BLOCKS + _MAX_SMALL + _MAX_LATE_SCRIPTS
_COMPILER = re.compile("|".join(f"(?:{toolchain.in_reports.code_signs})" for toolchain in TOOLCHAINS.values()))


def within_limits(segments: Sequence[Segment]) -> list[Segment]:
    """A notebook's many cells, and a script below a long discussion, each have an allowance of their own."""
    any_size, small, scripts = MAX_BLOCKS, _MAX_SMALL, _MAX_LATE_SCRIPTS
    result = list(segments)
    for index, segment in enumerate(segments):
        if segment.form is not Form.PYTHON:
            continue
        text = segment.text
        if any_size:
            any_size -= 1
        elif small and len(text) <= _SMALL:
            small -= 1
        elif scripts and IMPORT.search(text) and _COMPILER.search(text):
            scripts -= 1
        else:
            result[index] = replace(segment, form=Form.UNREAD)
    return result
