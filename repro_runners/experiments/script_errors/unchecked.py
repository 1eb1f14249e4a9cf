"""Does a script that ends well read or write outside an array, which compiled code does not notice?"""

import ast

from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial, Oddity
from repro_runners.experiments.subject import Setup
from repro_runners.model import Complaint, code
from repro_runners.scripts.kernels import kernels
from repro_runners.symptoms import TakesOtherCourse
from repro_runners.symptoms.other_course import course_of

from .at_run_time import overrun_in

_ABOUT = frozenset({Complaint.WRONG_RESULT, Complaint.FLAKY, Complaint.FAILS, Complaint.CRASHES})


def unnoticed_overrun(setup: Setup) -> ExperimentResult:
    forced, compiled = setup.toolchain.references.interpreter, setup.baseline.steps[-1]
    if forced is None or not compiled.stages or compiled.skipped_launch:
        return NOTHING
    inside = (node for kernel in kernels(setup.script, setup.toolchain) for node in ast.walk(kernel))
    if not any(isinstance(node, ast.Subscript) for node in inside) or not (cause := overrun_in(setup, forced)):
        return NOTHING
    interpreted = setup.forcing(forced)
    plain = setup.run(interpreted).steps[-1]
    symptom = TakesOtherCourse(
        toolchain=setup.toolchain, quotes=tuple((course_of(one)[-1],) for one in (compiled, plain))
    )
    if not setup.showing(symptom).cures(interpreted):
        return NOTHING
    return ExperimentResult(
        cause=cause,
        symptom=symptom,
        oddity=Oddity(_ABOUT, is_strong=True, control=plain),
        entries=(LabelledTrial(f"with {code(forced)}", interpreted),),
    )
