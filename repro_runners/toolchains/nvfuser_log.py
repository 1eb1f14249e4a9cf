"""Reads nvFuser's passes from its dumps, which come after each pass and say nothing as one starts."""

import re

from repro_runners.model import PassRun, StepResult

from .switches import ForcedSwitch

SWITCHES = (
    ForcedSwitch("NVFUSER_DUMP", "pre_segmenter_logging,segmented_fusion,lower_verbose,cuda_kernel"),
    # Segments that compile side by side would mix their dumps.
    ForcedSwitch("NVFUSER_DISABLE", "parallel_compile"),
)
_START, _SEGMENTED, _GENERATED = "Fusion before PreSegmenter:", "Segmented_Fusion Dump: -- fusion", "======= Codegen"
_HEADER = re.compile(
    rf"(?m)^(?:Fusion after pass: (\w+)|After (\w[\w ]{{0,80}}):|({_START}|{_SEGMENTED}|{_GENERATED}).*)$"
)
_SEGMENT = re.compile(r"(?m)^g\{\((\w+)\)")
_END_OF_DUMP = re.compile(r"(?m)^(?:={20}|Segmented_Fusion Dump)")
_AFTER_SCHEDULING = re.compile(r"GpuLower|Executor::|ExecutorDispatch|CompiledKernel|codegen|NVRTC")


def read_log(result: StepResult) -> list[PassRun]:
    _, *parts = _HEADER.split(result.stdout)
    runs: list[PassRun] = []
    last: str | None = None
    phase, segments, generated = "", "", 0
    for early, lowering, mark, dump in zip(*[iter(parts)] * 4, strict=True):
        text = _END_OF_DUMP.split(dump, 1)[0].strip("\n") or last
        if mark == _SEGMENTED:
            segments, generated = dump, 0
        elif mark == _GENERATED:
            generated += 1
        else:
            runs += [] if mark else [PassRun(name=early or lowering, before=last, after=text, finished=True)]
            last = text
        phase = mark or early or lowering
    if result.passed or not phase:
        return runs
    if phase in (_SEGMENTED, _GENERATED):
        return [*runs, *_scheduler(segments, generated, str(result.error))]
    return [*runs, PassRun(name="segmenter" if phase == "PreSegmenter" else "", before=last)]


def _scheduler(dump: str, generated: int, error: str) -> list[PassRun]:
    """A segment is scheduled and then lowered, so a failure with no lowering under way may be its scheduler's."""
    found = list(_SEGMENT.finditer(dump))
    names = {segment[1] for segment in found} - {"expr_eval", "no_op"}
    with_kernels = [segment for segment in found if segment[1] in names]
    if len(names) != 1 or generated >= len(with_kernels) or _AFTER_SCHEDULING.search(error):
        return []
    return [PassRun(name=f"{names.pop()} scheduler", before=dump[with_kernels[0].start() :])]
