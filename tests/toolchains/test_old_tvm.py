"""Errors as TVM wrote them before its new FFI. No index has such a build, so the probe's reader is given their text."""

import pytest

from repro_runners.probe.compilers.tvm_errors import read_message
from repro_runners.toolchains import TOOLCHAINS

HEADING = "Traceback (most recent call last):\n"
PLACE = '  File "/tmp/source/src/tir/ir/expr.cc", line 12\n'
BT = "".join(f"  [bt] ({n}) /lib/libtvm.so(tvm::Visit(tvm::Node const*)+0x32) [0x7fff{n}]\n" for n in range(8, -1, -1))
NUMBERED = "  1: tvm::Outer(int)\n        at /home/me/tvm/src/ir/outer.cc:7\n  0: tvm::Inner()\n"
BANNER = (
    f"\n{'-' * 63}\nAn error occurred during the execution of TVM.\nFor more information, see the manual\n{'-' * 63}\n"
)


@pytest.mark.parametrize(
    ("message", "words", "places"),
    [
        (f"{HEADING}{BT}{PLACE}TVMError: Argument 1 is off", "Argument 1 is off", ["expr.cc:12"]),
        (
            f"{HEADING}{NUMBERED}{PLACE}TVMError: {BANNER}  Check failed: a\n  b",
            "Check failed: a\n  b",
            ["outer.cc:7", "expr.cc:12"],
        ),
        (
            f'{HEADING}{BT}  File "/work/a.py", line 3, in rule\n    assert x\nAssertionError',
            "AssertionError",
            ["a.py:3"],
        ),
        (f"{HEADING}{BT}TVMError: ", "", []),
        ("Check failed: as a later release has it", "Check failed: as a later release has it", []),
    ],
)
def test_the_native_stack_becomes_frames_and_leaves_the_words(message, words, places):
    said, frames = read_message(message)
    assert (said, [f"{frame['file'].rpartition('/')[2]}:{frame['line']}" for frame in frames]) == (words, places)


@pytest.mark.parametrize(
    ("file", "path"),
    [
        ("/tmp/source/src/tir/ir/expr.cc", "src/tir/ir/expr.cc"),
        ("/home/me/src/tvm/include/tvm/ir/expr.h", "include/tvm/ir/expr.h"),
        ("/project/src/ir/op.cc", "src/ir/op.cc"),
        ("/project/3rdparty/tvm-ffi/src/ffi/object.cc", None),
        ("/usr/include/c++/12/bits/vector.h", None),
    ],
)
def test_a_native_file_is_placed_in_the_repository_wherever_it_was_built(file, path):
    located = TOOLCHAINS["tvm"].source.locate(file)
    assert (located and located[1]) == path
