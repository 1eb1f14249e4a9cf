"""What a fault's signature depends on, and what it does not."""

import pytest

from repro_runners.matching.signature import signature_of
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
        ((frame("numba/core/typeinfer.py", "resolve", "raise TypingError(msg)"),), {"kind": "TypingError"}),
    ],
    ids=["the script's own check", "a crash", "a hang", "a typing error"],
)
def test_a_fault_with_no_telling_place_has_none(frames, details):
    assert signature(*frames, **details) is None
