"""Gets a script past a failure that comes before the reported one, and that is this machine's or the script's."""

from dataclasses import replace
from itertools import takewhile

from repro_runners.experiments.subject import Setup
from repro_runners.matching.frames import compiler_functions
from repro_runners.matching.mentions import Mentions, Quoting
from repro_runners.model import StepResult
from repro_runners.scripts.devices import on_more_devices
from repro_runners.scripts.kernels import kernels
from repro_runners.scripts.rewriting import going_on_after, importing_submodule, without_unused_import
from repro_runners.trials.controls import eager_reference
from repro_runners.trials.obstacles import hard_obstacle, incomplete_script, missing_module, missing_submodule


def past_its_control(setup: Setup) -> Setup:
    """A script may show what eager mode or plain Python rejects, and end on that before the compiled call."""
    failure = setup.baseline.steps[-1]
    if failure.statement is None or not failure.error or hard_obstacle(failure) or incomplete_script(failure):
        return setup
    is_eager = eager_reference(setup.script, setup.toolchain) and not failure.used_compiler
    if not (is_eager or _is_in_a_plain_kernel(setup, failure)):
        return setup
    further = setup.trial.running(going_on_after(setup.script, failure.statement.line))
    result = setup.run(further).steps[-1]
    return replace(setup, trial=further) if result.passed and result.stages else setup


def _is_in_a_plain_kernel(setup: Setup, failure: StepResult) -> bool:
    """Compiled code has no frames, so a kernel's frame shows that Python ran it, unless the compiler called it."""
    toolchain, error = setup.toolchain, failure.error
    if not (toolchain.references.interpreter and error) or compiler_functions(error, toolchain):
        return False
    names = {kernel.name for kernel in kernels(setup.script, toolchain)}
    return any(frame.function in names for frame in takewhile(lambda frame: frame.in_script, failure.frames))


def with_enough_devices(setup: Setup, mentions: Mentions) -> Setup:
    """The number with which it gets furthest. A script may need an exact one."""

    def progress(result: StepResult) -> tuple[bool, bool, list[int]]:
        is_quoted = not result.passed and mentions.quoting(result) is Quoting.MESSAGE
        return is_quoted, result.passed, [frame.line for frame in result.frames if frame.in_script]

    if any(progress(setup.baseline.steps[-1])[:2]):
        return setup
    trials = [setup.trial, *map(setup.trial.running, on_more_devices(setup.script, setup.toolchain))]
    setup.runner.run_all(trials)
    return replace(setup, trial=max(trials, key=lambda trial: progress(setup.run(trial).steps[-1])))


def with_imports_mended(setup: Setup, failed: StepResult) -> Setup | None:
    if module := missing_module(failed):
        script = without_unused_import(setup.script, module)
        return None if script == setup.script else replace(setup, trial=setup.trial.running(script))
    if not (module := missing_submodule(failed)):
        return None
    trial = setup.trial.running(importing_submodule(setup.script, module))
    return None if any(map(missing_module, setup.run(trial).steps)) else replace(setup, trial=trial)
