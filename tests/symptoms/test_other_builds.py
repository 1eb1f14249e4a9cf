"""What is neither the symptom nor its absence."""

from types import SimpleNamespace

import pytest

from repro_runners.jobs.sighting import sighting_of
from repro_runners.model import Control, Frame, Observation, Raised, Repro, Script, Stage, Step, StepResult, Witness
from repro_runners.toolchains import TOOLCHAINS
from repro_runners.trials.runner import Budget, TrialRunner

PASSES = StepResult(ending="ok")


def reading(run, steps=1, **witnessed):
    step = Step(argv=("python", "t.py"), env={"NUMBA_DUMP_LLVM": "1"})
    script = Script(files={"t.py": ""}, steps=(step,) * steps)
    witness = Witness(repro=Repro(toolchain="numba", scripts=(script,)), **witnessed)
    runner = TrialRunner(SimpleNamespace(run=lambda trial: Observation(steps=run(trial))), Budget(60, 60))
    return sighting_of(witness, script, TOOLCHAINS["numba"], runner).reading


def crash(function):
    return StepResult(ending="signal", detail="SIGSEGV", stack=(Frame(file="/env/a.py", line=1, function=function),))


def raises(message):
    return StepResult(ending="error", error=Raised(type="ValueError", message=message))


@pytest.mark.parametrize(
    ("failure", "steps", "expected"),
    [
        (crash("finalize"), (PASSES, crash("finalize")), "shown"),
        (crash("finalize"), (PASSES, crash("<module>")), "other"),
        (crash("finalize"), (PASSES, PASSES), "absent"),
        (crash("finalize"), (raises("the cache was never filled"), PASSES), "other"),
        (raises("no layout at /a/b.py:12"), (PASSES, raises("no layout at /c/d.py:99")), "shown"),
        (raises("no layout at /a/b.py:12"), (PASSES, raises("something unrelated")), "other"),
    ],
)
def test_a_failure(failure, steps, expected):
    assert reading(lambda _: steps, 2, sign="failure", failure=failure) == expected


@pytest.mark.parametrize(
    ("stage", "with_flag", "expected"),
    [
        ("IR", "!3 = !{ !0, !1, !2 }", "shown"),
        ("IR", "!3 = !{ !1, !2 }", "absent"),
        ("IR", "types(returned, first, second)", "other"),
        ("renamed", "!3 = !{ !1, !2 }", "other"),
    ],
)
def test_a_difference_in_ir(stage, with_flag, expected):
    def run(trial):
        text = with_flag if "NUMBA_DUMP_LLVM" in trial.script.steps[0].env else "!3 = !{ !1, !2 }"
        return (StepResult(ending="ok", stages=(Stage(name=stage, text=text),)),)

    hunk, control = "-!8 = !{ !6, !7 }\n+!8 = !{ !5, !6, !7 }", Control(without=("NUMBA_DUMP_LLVM=1",))
    assert reading(run, sign="ir", stage="IR", hunk=hunk, control=control) == expected


@pytest.mark.parametrize(("printed", "expected"), [("a\nb", "shown"), ("a", "other"), ("c", "absent"), ("", "other")])
def test_quoted_output(printed, expected):
    steps = (StepResult(ending="ok", stdout=printed),)
    assert reading(lambda _: steps, sign="quote", quotes=(("a",), ("b",))) == expected
