"""Weighs all the leads, and names the files that have most against them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from repro_runners.matching.bearing import bearing_frames
from repro_runners.model import PassRun, Script, StepResult
from repro_runners.toolchains import Toolchain
from repro_runners.trials.controls import reference_for
from repro_runners.trials.source_queries import SourceAnswer

from . import leads
from .leads import Lead
from .spectrum import Spectrum
from .words import operations, words, words_of_code

_WORTH_NAMING = 0.3
# A pass that is not guilty came before the failure, and may only have fed the faulty one.
_PASS_LEADS = {True: (1.0, ""), False: (0.4, ", without which the symptom is gone")}


@dataclass(frozen=True, kw_only=True)
class Measurements:
    toolchain: Toolchain
    script: Script
    failure: StepResult | None
    spectrum: Spectrum
    source: SourceAnswer
    passes: Mapping[str, bool] = field(default_factory=dict)
    """Each pass that is under suspicion, and whether it is the one that the cause names."""
    guilty: PassRun | None = None
    layer: str | None = None
    """As in `Cause`."""
    is_below: bool = False
    """The failure is a lower compiler's."""
    native_stack: Sequence[str] = ()


def ranked(measured: Measurements) -> list[Lead]:
    """One lead for each file, likeliest first: its strongest, with the weight of them all."""
    by_file: dict[str, list[Lead]] = defaultdict(list)
    for sort in _leads(measured):
        strongest = {lead.file: lead for lead in sorted(sort, key=lambda lead: lead.weight)}
        for file, lead in strongest.items():
            if located := measured.toolchain.source.locate(file):
                by_file[located[1]].append(lead)
    summed = (
        replace(
            max(found, key=lambda lead: lead.weight),
            weight=sum(lead.weight for lead in found),
            is_firm=any(lead.is_firm for lead in found),
        )
        for found in by_file.values()
    )
    return sorted(summed, key=lambda lead: (-lead.weight, lead.file))


def worth_naming(found: Sequence[Lead], is_evident: bool) -> list[Lead]:
    """Uncommon lines alone are too thin a case, unless the symptom is evidently a fault."""
    best = [lead for lead in found[:3] if lead.weight >= _WORTH_NAMING]
    return [lead for lead in best if is_evident or lead.is_firm]


def _leads(measured: Measurements) -> list[list[Lead]]:
    toolchain, failure, spectrum = measured.toolchain, measured.failure, measured.spectrum
    if any(
        is_guilty and re.search(toolchain.source.foreign_passes, name) for name, is_guilty in measured.passes.items()
    ):
        return []
    native = measured.source.native_files
    source = {(line.file, line.line): line for line in measured.source.lines}
    said = words_of_code(measured.script) | set(words(failure.error.message[:200]) if failure and failure.error else ())
    needed = [line for place, line in source.items() if place in spectrum.needed]
    typed = [("", line) for text in measured.script.sources for line in text.split("\n")]
    lines = [*((line.file, line.source) for line in needed), *typed]
    calls = list(leads.from_native_calls(lines, native, said, toolchain))
    # A Python function that calls native code is mostly a wrapper.
    wrappers = {(line.file, line.function) for line in needed if toolchain.source.calls_native(line.source)}
    working = {place: line for place, line in source.items() if (line.file, line.function) not in wrappers}
    stack = bearing_frames(failure, toolchain) if failure else []
    frames = list(leads.from_frames(stack, spectrum, source))
    if toolchain.source.is_vast:  # its stacks are deep, and mostly of drivers
        outer = [lead for lead in frames[1:] if re.search(toolchain.source.operations, lead.file)]
        frames = [] if measured.is_below else [*frames[:1], *outer]
    if measured.guilty and (applied_code := list(leads.from_pass_code(measured.guilty))):
        return [frames, applied_code]
    in_python = [line for place, line in working.items() if place in spectrum.needed]

    def of_pass(name: str, weight: float, why: str) -> Iterator[Lead]:
        files = [file for file in native if toolchain.source.pass_folder(name) in file]
        return leads.from_pass(name, weight, why, files, in_python)

    passes = [lead for name, is_guilty in measured.passes.items() for lead in of_pass(name, *_PASS_LEADS[is_guilty])]
    applied = dict.fromkeys(name for _, line in typed for name in re.findall(toolchain.source.pass_call, line[:400]))
    calls += [lead for name in applied for lead in of_pass(name, 1 / len(applied) ** 0.5, ", which the script applies")]
    covered = leads.from_coverage(spectrum, working, said, operations(measured.script, toolchain))
    traced = [
        [lead for lead in covered if lead.is_operation or not toolchain.source.is_vast],
        [] if toolchain.source.is_vast else list(leads.from_neighbours(spectrum, working)),
        calls,
    ]
    traced = [[lead for lead in sort if _is_in_layer(lead.file, measured)] for sort in traced]
    # Where native code is seen to fail, the Python that led up to it says little.
    is_native = any(not lead.file.endswith(".py") for lead in (*frames[:1], *passes))
    is_native |= bool(native) and (measured.is_below or bool(failure and failure.ending == "signal"))
    scaled = [[replace(lead, weight=lead.weight * (0.4 if is_native else 1)) for lead in sort] for sort in traced]
    symbols = list(leads.from_native_stack(measured.native_stack, native))
    return [frames, passes, list(leads.from_rule(stack, source, toolchain)), symbols, *scaled]


def _is_in_layer(file: str, measured: Measurements) -> bool:
    if measured.layer == "":  # unless the reference shares code with the compiler, none of that code is needed
        reference = reference_for(measured.script, measured.toolchain)
        return not (reference and reference.is_independent)
    return all(re.search(tier.files, file) for tier in measured.toolchain.tiers if tier.name == measured.layer)
