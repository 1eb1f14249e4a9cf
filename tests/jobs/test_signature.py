"""What a fault's signature depends on, and what it does not."""

import pytest

from repro_runners.jobs.diagnose.signature import signature_of
from repro_runners.model import Frame, Raised, Repro, Script, StepResult, Witness
from repro_runners.toolchains import TOOLCHAINS

SCRIPT = Frame(file="/work/repro.py", line=3, function="<module>", source="f(x)")


def frame(file, function, source="", line=7):
    return Frame(
        file=file if file[0] == "/" else f"/env/site-packages/{file}", line=line, function=function, source=source
    )


def signature(*frames, toolchain="numba", kind="KeyError", message="'x'", ending="error"):
    error = Raised(type=kind, message=message, frames=(SCRIPT, *frames)) if ending == "error" else None
    failure = StepResult(ending=ending, error=error, stack=() if error else (SCRIPT, *frames))
    witness = Witness(sign="failure", repro=Repro(toolchain=toolchain, scripts=(Script.of("pass"),)), failure=failure)
    return signature_of(witness, None, TOOLCHAINS[toolchain])


CALLER, FAILING = (
    frame("numba/core/ssa.py", "run", "find(name)"),
    frame("numba/core/ssa.py", "find", "return table[name]"),
)


def test_it_follows_the_failing_line_and_not_its_number_or_the_message():
    same = signature(CALLER, FAILING)
    assert same.startswith("1:")
    assert signature(CALLER, FAILING.model_copy(update={"line": 90}), message="'other_name.3'") == same
    others = [
        signature(CALLER, FAILING, kind="IndexError"),
        signature(CALLER, FAILING.model_copy(update={"source": "return blocks[label]"})),
        signature(frame("numba/parfors/parfor.py", "fuse", "find(name)"), FAILING),
    ]
    assert len({same, *others}) == 4


def test_a_native_check_is_known_by_its_condition():
    def of(condition, values, line):
        check = frame("/project/src/tirx/ir/expr.cc", "tvm::tirx::Cast::Cast(int)", line=line)
        return signature(check, toolchain="tvm", message=f"Check failed: {condition} ({values}) : in x")

    assert of("a == b", "1 vs. 2", 10) == of("a == b", "8 vs. 4", 14) != of("a < c", "1 vs. 2", 10)


@pytest.mark.parametrize(
    ("frames", "details"),
    [
        ((), {"kind": "AssertionError"}),
        ((CALLER, FAILING), {"ending": "signal"}),
        ((CALLER, FAILING), {"ending": "timeout"}),
    ],
    ids=["the script's own check", "a crash", "a hang"],
)
def test_a_fault_with_no_telling_place_that_uses_nothing_has_none(frames, details):
    assert signature(*frames, **details) is None


CHECK = """\
import numpy as np
from numba import njit
{other}
@njit
def {name}(a):
    return np.{operation}(a)
got = {name}(np.ones(3))
assert got == 3
"""


def of_check(name="total", operation="sum", other="", kind="AssertionError", message="2 != 3", inner=()):
    line = Frame(file="/work/good.py", line=8, function="<module>", source="assert got == 3")
    failure = StepResult(ending="error", error=Raised(type=kind, message=message, frames=(line, *inner)))
    script = Script.of(CHECK.format(name=name, operation=operation, other=other))
    witness = Witness(sign="failure", repro=Repro(toolchain="numba", scripts=(script,)), failure=failure)
    return signature_of(witness, None, TOOLCHAINS["numba"])


def test_a_failed_check_is_known_by_its_values_and_what_its_line_uses():
    assert of_check() is not None
    assert of_check() == of_check(name="other") == of_check(other="a = np.zeros(2) + 1")
    assert len({of_check(), of_check(operation="prod"), of_check(message="1 != 3")}) == 3


def test_a_typing_error_is_known_by_its_words_without_the_scripts_names_or_shapes():
    def of(message, **details):
        inner = (frame("numba/core/typeinfer.py", "resolve", "raise TypingError(msg)"),)
        return of_check(kind="TypingError", message=message, inner=inner, **details)

    same = of("No 'sum' for UniTuple(int64 x 2) in total\nFile \"repro.py\", line 6:\n    return np.sum(a)\n    ^")
    assert same is not None
    assert same == of("No 'sum' for UniTuple(int64 x 5) in add_up", name="add_up")
    assert same != of("No 'sum' for list(int64) in total")
