"""A report that was saved or typed another way gives the same Repro."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.intake import decode
from tests.intake.reading import SCRIPT, fence, read

REPORT = "\n\n".join(
    [
        "It doesn't print the sum with numba 0.58.1 on Python 3.10, café or not.",
        fence(SCRIPT, "python"),
        fence("$ NUMBA_DUMP_IR=1 python a.py | grep \"sum\"\nKeyError: 'total'"),
    ]
)
LINE_ENDS = st.sampled_from(["\n", "\r\n", "\r", "  \n"])
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
SPACES = st.sampled_from([("    ", "\t"), (" ", "\xa0"), ("    ", "\xa0 \xa0 "), ("", "")])


@given(LINE_ENDS, ENCODINGS, SPACES)
def test_line_ends_encodings_and_spaces(line_end, encoding, spaces):
    saved = REPORT.replace(*spaces).replace("\n", line_end).encode(encoding)
    assert read(decode(saved)) == read(REPORT)


@pytest.mark.parametrize("noise", ["\u200b", "\ufeff", "\x1b[31m"])
def test_invisible_characters(noise):
    assert read(REPORT.replace("\n", f"\n{noise}")) == read(REPORT)


def test_curly_quotes_differ_only_in_the_listed_change():
    curled = read(re.sub(r'"(\w+)"', "\u201c\\1\u201d", REPORT).replace("'", "\u2019"))
    clean = read(REPORT)
    assert curled == clean.model_copy(update={"scripts": (clean.scripts[0].adapted("straightened curly quotes"),)})
