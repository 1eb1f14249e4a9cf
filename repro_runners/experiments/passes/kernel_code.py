"""Which IR computes the script's values, and which pass made it?"""

import re

from repro_runners.experiments.subject import Setup, Subject
from repro_runners.experiments.tiers import stop_after
from repro_runners.matching.statements import body_of
from repro_runners.model import Cause, Evidence, PassRun, code
from repro_runners.trials.watching import with_passes


def compiled_code(setup: Setup) -> list[Evidence]:
    """The first stage, which is the nearest to the script."""
    stages = setup.baseline.steps[-1].stages[:1]
    return [Evidence(title=f"The kernel's {one.name}", text=body_of(one.text), is_ir=True) for one in stages]


def with_kernel_code(subject: Subject, cause: Cause) -> Cause:
    """For a wrong result that no one pass explains."""
    if any(item.is_ir for item in cause.evidence) or not subject.toolchain.layers:
        return cause
    # What later layers make of a wrong graph is beside the point.
    stop = stop_after(subject, cause.layer)
    step = with_passes(subject.forcing(stop) if stop else subject.trial, subject.run, subject.toolchain).steps[-1]
    passes = [run for run in step.passes if run.after and not run.is_pipeline]
    if maker := _kernel_maker(passes, subject.toolchain.ir.kernel):
        kernel = re.split(subject.toolchain.ir.kernel, maker.after or "")[1].partition("\n")[2].partition("\n\n")[0]
        shown = Evidence(title=f"The kernel, as {code(maker.name)} makes it", text=body_of(kernel), is_ir=True)
        summary = f"{cause.summary} The script's one kernel is made by the pass {code(maker.name)}."
        return cause.model_copy(
            update={"summary": summary, "pass_name": maker.name, "evidence": (*cause.evidence, shown)}
        )
    last = next((run for run in reversed(passes) if run.before != run.after and not run.is_nested), None)
    if last is None:
        return cause.model_copy(update={"evidence": (*cause.evidence, *compiled_code(subject))}) if stop else cause
    shown = Evidence(
        title=f"The IR after {code(last.name)}, the last pass to change it", text=body_of(last.after or ""), is_ir=True
    )
    return cause.model_copy(update={"evidence": (*cause.evidence, shown)})


def _kernel_maker(passes: list[PassRun], kernel: str) -> PassRun | None:
    """None if the script wrote a kernel itself, or if there are several and any could be at fault."""
    first = next((run for run in passes if re.search(kernel, run.after or "")), None)
    return (
        first
        if first and not re.search(kernel, first.before or "") and len(re.findall(kernel, first.after or "")) == 1
        else None
    )
