"""Code that a reporter has shortened by hand."""

import pytest

from repro_runners.matching.quotes import find_quote
from repro_runners.toolchains import TOOLCHAINS

PTX = """\
.visible .entry _ZN6cudapy8__main__5scaleB2v1B8abcdefghE5ArrayIfLi1EEf(
\t.param .u64 param_0,
\t.param .f32 param_1
)
{

{body}\tret;
}
"""
QUOTED = [".visible .entry scale (", "    // the parameters", ")", "{", "    ret;", "}"]


def found(quoted, body=""):
    return find_quote(quoted, PTX.replace("{body}", body), TOOLCHAINS["numba-cuda"])


@pytest.mark.parametrize("gap", ["// the parameters", "...", "[snip]"])
def test_a_marked_gap_and_a_plain_name_match(gap):
    lines = found([QUOTED[0], gap, *QUOTED[2:]])
    assert [line.strip()[:15] for line in lines] == [".visible .entry", ")", "{", "ret;", "}"]


def test_what_the_quote_leaves_out_with_no_mark_must_not_be_there():
    assert found(QUOTED, body="\tst.global.f32 [%rd1], %f1;\n") is None
    assert found([line for line in QUOTED if "//" not in line]) is None
    assert found([QUOTED[0].replace("scale", "other"), *QUOTED[1:]]) is None
