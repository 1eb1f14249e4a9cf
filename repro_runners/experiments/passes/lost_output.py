"""Is a print or an assert of the source missing from the final code, and what dropped it?"""

from dataclasses import replace

from repro_runners.experiments.result import NOTHING, Absence, ExperimentResult, LabelledTrial, Oddity
from repro_runners.experiments.subject import Setup
from repro_runners.matching.divergence import Differ
from repro_runners.model import Cause, Complaint, Evidence, Kind, PassRun, Script, Trial, code
from repro_runners.scripts.by_hand import commands
from repro_runners.scripts.kernels import OutputStatement
from repro_runners.scripts.rewriting import showing_passes
from repro_runners.symptoms import LosesOutput
from repro_runners.trials.watching import with_passes

_ABOUT = frozenset({Complaint.MISSING_OUTPUT})


def lost_output(setup: Setup) -> ExperimentResult:
    trial, symptom = setup.trial.running(setup.steps_alone()[-1]), LosesOutput(toolchain=setup.toolchain)
    statements = symptom.statements(trial)
    if not statements or not setup.run(trial).steps[-1].passed:
        return NOTHING
    loss = symptom.loss(trial, setup.run)
    # The report may quote the line that it misses, and use no word that we know for missing it.
    oddity = Oddity(_ABOUT, (loss.statement.message,) if loss and loss.statement.message else ())
    if loss and loss.kept_in:
        entry = LabelledTrial(f"with {code(loss.statement.kind.kept_by)}", loss.kept_in, "the check is compiled in")
        cause = _kept_by_switch(setup, trial.script, loss.statement, loss.kept_in)
        return ExperimentResult(cause=cause, symptom=symptom, trial=trial, oddity=oddity, entries=(entry,))
    if loss and loss.dropped_by:
        cause = _dropped_by_pass(setup, trial.script, loss.statement, loss.dropped_by)
        # An assert that can never fire, or a print in a dead branch, is dropped rightly.
        is_strong = not loss.statement.kind.is_assert and loss.statement.is_unconditional
        return ExperimentResult(cause=cause, symptom=symptom, trial=trial, oddity=replace(oddity, is_strong=is_strong))
    if loss and loss.last_seen_in:
        cause = _lost_after(trial.script, loss.statement, loss.last_seen_in)
        return ExperimentResult(cause=cause, symptom=symptom, trial=trial, oddity=oddity)
    lines = [_surviving(setup, trial, statement) for statement in statements]
    if not all(lines):
        return NOTHING
    text = "\n".join(list(dict.fromkeys(line for found in lines for line in found))[:8])
    evidence = Evidence(title="Still there after the last pass", text=text, is_ir=True)
    return ExperimentResult(absence=Absence(_ABOUT, "No pass removes the script's prints or asserts.", (evidence,)))


def _surviving(setup: Setup, trial: Trial, statement: OutputStatement) -> list[str]:
    plain = setup.run(trial).steps[-1]
    if kept := statement.printed_lines(plain)[:1] + statement.final_lines(plain)[:1]:
        return kept
    passes = with_passes(trial, setup.run, setup.toolchain).steps[-1].passes
    return next((lines[:1] for run in reversed(passes) if (lines := statement.lines_in(run.after))), [])


def _kept_by_switch(setup: Setup, script: Script, statement: OutputStatement, on: Trial) -> Cause:
    forced, lines = statement.kind.kept_by, statement.final_lines(setup.run(on).steps[-1])
    return Cause(
        kind=Kind.OUTPUT_ELIMINATED,
        summary=f"{code(statement.text, 80)} is not in the compiled code. It is left out unless {code(forced)} is set.",
        switch=str(forced),
        evidence=(Evidence(title=f"Only with {code(forced)} does the IR have", text="\n".join(lines[:3]), is_ir=True),),
        next_step=f"The reporter can set {code(forced)}.",
        commands=commands({"as reported": setup.showing_ir(script), f"with {forced}": setup.showing_ir(on.script)}),
    )


def _dropped_by_pass(setup: Setup, script: Script, statement: OutputStatement, run: PassRun) -> Cause:
    name = code(run.name)
    change = Differ(setup.toolchain).diff(name, run.before or "", run.after or "", near=statement.marker)
    return Cause(
        kind=Kind.OUTPUT_ELIMINATED,
        summary=f"The pass {name} removes {code(statement.text, 80)}, so it is not in the final code.",
        pass_name=run.name,
        evidence=(change.evidence("the IR before (-) and after (+)"),) if change else (),
        next_step=statement.kind.advice or f"Check why {name} takes it for dead code.",
        commands=commands({"the IR around the pass": showing_passes(script, run.name, setup.toolchain)}),
    )


def _lost_after(script: Script, statement: OutputStatement, run: PassRun) -> Cause:
    name, stage = code(run.name), statement.kind.stage
    return Cause(
        kind=Kind.OUTPUT_ELIMINATED,
        summary=f"{code(statement.text, 80)} is in the IR up to {name}, in none after that, and not in the {stage}.",
        evidence=(
            Evidence(title=f"Last seen in {name}", text="\n".join(statement.lines_in(run.after)[:3]), is_ir=True),
        ),
        next_step=f"Look at what is done with that IR in {name}, and after it.",
        commands=commands({"as reported": script}),
    )
