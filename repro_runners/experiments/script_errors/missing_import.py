"""Does the script use a submodule that it never imports?"""

from repro_runners.experiments.result import NOTHING, ExperimentResult, LabelledTrial
from repro_runners.experiments.subject import Subject
from repro_runners.matching.failures import failure_evidence
from repro_runners.model import Cause, Kind, Reading, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.rewriting import importing_submodule
from repro_runners.trials.obstacles import missing_submodule


def missing_import(subject: Subject) -> ExperimentResult:
    failure = subject.failure
    if failure is None or not (module := missing_submodule(failure)):
        return NOTHING
    mended, line = subject.trial.running(importing_submodule(subject.script, module)), f"import {module}"
    after = subject.run(mended).steps[-1]
    is_no_module = bool(after.error and after.error.type in ("ImportError", "ModuleNotFoundError"))
    if is_no_module or subject.read(mended) is Reading.SHOWN:
        return NOTHING
    shown = failure_evidence(failure)
    cause = Cause(
        kind=Kind.SCRIPT_ERROR,
        summary=f"The script uses the submodule {code(module)} and never imports it. With that, this error is gone.",
        evidence=(shown.model_copy(update={"text": f"{shown.text}\ngone with: {line}"}),),
        next_step=f"The reporter can add {code(line)}.",
        commands=commands({"as reported": subject.script, f"with {line}": mended.script}),
    )
    return ExperimentResult(cause=cause, entries=(LabelledTrial(f"with {code(line)}", mended),))
