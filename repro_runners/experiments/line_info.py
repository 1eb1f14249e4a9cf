"""Does a switch that should only add line information change the code around it?"""

import re
from collections import Counter

from ..compare.divergence import Differ, Divergence
from ..model import Cause, Complaint, Kind, Observation, Script, code
from ..scripts.by_hand import commands
from ..scripts.switching import joined, switches_in, turn_off, without
from ..toolchains import Role, Toolchain
from .case import CONFIRMATIONS, Case


def line_info_changes_code(case: Case, script: Script) -> Cause | None:
    switches = [switch for switch in switches_in(script, case.toolchain) if switch.role is Role.ANNOTATES]
    if not switches:
        return None
    name = code(joined(switches))
    on, off = case.trial.running(script), case.trial.running(turn_off(script, switches, case.toolchain))
    divergence = code_divergence(case.toolchain, *case.lab.run_all([off, on]))
    if divergence is None:
        case.lab.tabulate(f"without {name}", off, "same code, less the line information")
        return None
    claim = case.repro.claim
    quoted = [*claim.fragments, *(line.strip() for block in claim.outputs for line in block)]
    added = "\n".join(line for line in divergence.hunk.split("\n") if line[0] == "+")
    if not case.complains_of(Complaint.CHANGES_CODE) and not any(len(text) > 3 and text in added for text in quoted):
        case.remarks.append(
            f"Apart from the report: {name} changes more than line information in the {divergence.stage}."
        )
        return None
    plain, with_it = case.lab.repeat([off, on], CONFIRMATIONS)
    if any(code_divergence(case.toolchain, plain[0], run) for run in plain) or not all(
        code_divergence(case.toolchain, plain[0], run) for run in with_it
    ):
        return None
    case.lab.tabulate(f"without {name}", off, f"{code(divergence.stage)} differs")
    case.testify("line-info", script, without(switches), divergence)
    return Cause(
        kind=Kind.FLAG_CHANGES_IR,
        summary=f"{name} should only add line information, and it changes the compiled code too.",
        switch=joined(switches),
        evidence=(divergence.evidence("without (-) and with (+) the switch, line information left out"),),
        next_step=f"Check what else the compiler turns on for {name}.",
        commands=commands({f"with {name}": case.showing_ir(on.script), "without": case.showing_ir(off.script)}),
    )


def code_divergence(toolchain: Toolchain, off: Observation, on: Observation) -> Divergence | None:
    if not (off.steps[-1].passed and off.steps[-1].stages and on.steps[-1].stages):
        return None
    differ, last = Differ(toolchain), on.steps[-1].stages[-1].name
    old, new = (_bare(toolchain, run, last) for run in (off, on))
    # Line information may reorder declarations, which changes nothing.
    if Counter(differ.shape(old).split("\n")) == Counter(differ.shape(new).split("\n")):
        return None
    return differ.diff(last, old, new)


def _bare(toolchain: Toolchain, observation: Observation, stage_name: str) -> str:
    texts = dict.fromkeys(stage.text for stage in observation.steps[-1].stages if stage.name == stage_name)
    lines = (line for text in texts for line in re.sub(toolchain.annotations, "", text).split("\n"))
    return "\n".join(line for line in lines if line.strip())
