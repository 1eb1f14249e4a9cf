"""Each measurement's case against a file. The weights are set on mined fixes; see docs/measurements.md."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from repro_runners.matching.bearing import short_function
from repro_runners.matching.frames import place
from repro_runners.model import Frame, PassRun, code, short_path
from repro_runners.toolchains import Toolchain

from .spectrum import Line, Spectrum
from .words import file_named_like, is_among, words

_BY_DEPTH = (1.0, 0.55, 0.4, 0.25)
_OF_A_RULE, _OF_COVERAGE, _OF_A_NEIGHBOUR, _OF_A_NATIVE_CALL = 1.2, 0.7, 0.7, 0.75
_NAMED_BY_SCRIPT = 3.0
_SOLID = 10
"""A best file whose coverage weighs less than this is only the best of a poor lot."""
_RARE = 6
_NEAR = 0.6
"""A neighbour that spares a greater share of the uncommon lines does little of the script's work."""


@dataclass(frozen=True)
class Lead:
    file: str
    """As the build names it."""
    weight: float
    why: str
    function: str | None = None
    line: int | None = None
    is_firm: bool = True
    """It is more than that the file has uncommon lines."""
    is_operation: bool = False
    """Its function is named like one that the script calls."""


def from_frames(frames: Sequence[Frame], spectrum: Spectrum, source: Mapping[Line, Frame]) -> Iterator[Lead]:
    innermost = {short_path(frame.file): frame for frame in reversed(frames)}
    files = dict.fromkeys(short_path(frame.file) for frame in frames)
    for depth, (file, weight) in enumerate(zip(files, _BY_DEPTH, strict=False)):
        frame = innermost[file]
        function = source.get((file, frame.line), frame).function
        # Every program passes through some frames.
        is_common = depth and (file, frame.line) in spectrum.common
        why = "further out in the failure's stack" if depth else "the failure's innermost frame, helpers aside"
        yield Lead(file, weight * (0.4 if is_common else 1), why, short_function(function) or None, frame.line or None)


def from_rule(frames: Sequence[Frame], source: Mapping[Line, Frame], toolchain: Toolchain) -> Iterator[Lead]:
    """A pass that applies rules is only their driver, and what a rule calls may rightly refuse."""
    rule = next((frame.file for frame in frames if re.search(toolchain.errors.rules, place(frame))), None)
    if frame := next((frame for frame in frames if frame.file == rule), None):
        function = source.get((file := short_path(frame.file), frame.line), frame).function
        yield Lead(file, _OF_A_RULE, "the rule that was being applied at the failure", function, frame.line or None)


def from_pass(
    name: str, weight: float, why: str, native_files: Sequence[str], source: Iterable[Frame]
) -> Iterator[Lead]:
    wanted = "".join(words(name.rpartition(".")[2]))
    defining = (line for line in source if wanted and wanted == "".join(words(line.function.partition(".")[0])))
    if line := next(defining, None):
        # Most passes in Python are a thin class around work that is done elsewhere.
        yield Lead(line.file, 0.5 * weight, f"has the code of the pass {code(name)}{why}", line.function, line.line)
    elif file := file_named_like(name.rpartition(".")[2], native_files):
        yield Lead(file, weight, f"named like the pass {code(name)}{why}")


def from_pass_code(run: PassRun) -> Iterator[Lead]:
    if run.code:
        why = f"what the pass {code(run.name)} applies here"
        yield Lead(short_path(run.code.file), _OF_A_RULE, why, short_function(run.code.function) or None, run.code.line)


def from_native_stack(functions: Sequence[str], native_files: Sequence[str]) -> Iterator[Lead]:
    for function, weight in zip(functions, _BY_DEPTH[1:], strict=False):
        if file := file_named_like(function.partition("::")[0], native_files):
            yield Lead(file, weight, f"named like {code(function)}, which is in the failure's native stack")


def from_coverage(
    spectrum: Spectrum, source: Mapping[Line, Frame], said: Collection[str], operations: Mapping[str, str]
) -> Iterator[Lead]:
    """A function counts by its uncommon lines, and by words of its name that the script or the error has too."""
    functions = _by_function(spectrum.needed, source)
    names = [*(one.function for one in spectrum.functions), *(function for _, function in functions)]
    usage = Counter(word for name in names for word in set(words(name)))
    serving: set[tuple[str, str | None]] = set()
    scored: dict[str, list[Lead]] = defaultdict(list)
    for (file, function), lines in functions.items():
        shared = [word for word in set(words(function)) if is_among(word, said)]
        telling = min(1.5, sum(1 / math.sqrt(max(1, usage[word] - 1)) for word in shared))
        outer = words(function.partition(".")[0])
        # As in `numpy_linspace` and `linspace_impl`.
        served = [name for name in ("".join(outer), *outer[:2]) if name in operations and usage[name] <= _RARE]
        telling += bool(served)
        serving |= {(file, function)} if served else set()
        weight = math.sqrt(min(len(lines), 30)) * (1 + _NAMED_BY_SCRIPT * telling) + _NAMED_BY_SCRIPT * telling
        why = f"{_runs(len(lines))} for this script and not for an everyday program"
        why += f", and it is named like the script's {code(operations[served[0]])}" if served else ""
        scored[file].append(Lead(file, weight, why, function, min(lines), is_firm=telling >= 0.5))
    # Machinery that every program goes through has uncommon lines for any uncommon program.
    common, rare = (Counter(file for file, _ in lines) for lines in (spectrum.common, spectrum.uncommon))
    totals = {
        file: _diminishing(lead.weight for lead in leads) * (rare[file] / (rare[file] + common[file])) ** 0.25
        for file, leads in scored.items()
    }
    for file, leads in scored.items():
        best = max(leads, key=lambda lead: ((lead.file, lead.function) in serving, lead.weight))
        weight = _OF_COVERAGE * totals[file] / max(_SOLID, *totals.values())
        yield Lead(file, weight, best.why, best.function, best.line, best.is_firm, (file, best.function) in serving)


def from_neighbours(spectrum: Spectrum, source: Mapping[Line, Frame]) -> Iterator[Lead]:
    """The fewer lines a script without the symptom spares, the more each of them says."""
    best: dict[str, Lead] = {}
    for neighbour in spectrum.neighbours:
        spared = neighbour.spared & spectrum.needed
        if neighbour.shows or not spared or len(spared) > _NEAR * len(spectrum.needed):
            continue
        sharpness = (1 if neighbour.passes else 0.6) * (1 - len(spared) / len(spectrum.needed))
        shares = Counter(file for file, _ in spared)
        effect = "the symptom is gone" if neighbour.passes else "the result changes"
        for (file, function), lines in sorted(_by_function(spared, source).items(), key=lambda item: len(item[1])):
            why = f"{_runs(len(lines))} as reported and not {neighbour.edit}, where {effect}"
            lead = Lead(file, _OF_A_NEIGHBOUR * sharpness * shares[file] / len(spared), why, function, min(lines))
            best[file] = max(lead, best.get(file, lead), key=lambda one: one.weight)
    yield from best.values()


def from_native_calls(
    lines: Iterable[tuple[str, str]], native_files: Sequence[str], said: Collection[str], toolchain: Toolchain
) -> Iterator[Lead]:
    """A native file is named like the function that Python calls, or else like the Python file that makes the call.

    A line with no file is the script's own, which was not compared with an everyday program.
    """
    for caller, text in lines:
        for pattern, template in toolchain.source.native_names.items():
            for found in re.finditer(pattern, text):
                if not words(name := found.expand(template)):
                    continue
                if file := file_named_like(name, native_files):
                    why = (
                        f"named like {code(name)}, which is reached for this script and not for an everyday program"
                        if caller
                        else f"named for the script's {code(found[1])}"
                    )
                    yield Lead(file, _OF_A_NATIVE_CALL * (1 if _is_said(name, said) else 0.5), why)
                elif file := next((one for one in native_files if _stem(one) == _stem(caller)), None):
                    why = f"the native side of {code(caller)}, through which this script calls {code(name)}"
                    yield Lead(file, _OF_A_NATIVE_CALL * (0.9 if _is_said(name, said) else 0.3), why)


def _is_said(name: str, said: Collection[str]) -> bool:
    found = [word in said for word in words(name)]
    return any(found[-1:]) and 2 * sum(found) >= len(found)


def _stem(file: str) -> list[str]:
    return file.rpartition(".")[0].split("/")[-2:]


def _by_function(lines: Iterable[Line], source: Mapping[Line, Frame]) -> dict[tuple[str, str], list[int]]:
    functions = defaultdict(list)
    for file, number in sorted(lines):
        if (file, number) in source:
            functions[file, source[file, number].function].append(number)
    return functions


def _diminishing(weights: Iterable[float]) -> float:
    return sum(weight * 0.5**rank for rank, weight in enumerate(sorted(weights, reverse=True)))


def _runs(count: int) -> str:
    return "one of its lines runs" if count == 1 else f"{count} of its lines run"
