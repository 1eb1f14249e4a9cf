"""XLA's passes: how one is left out or shown, and which was running at a failure."""

import re

from repro_runners.model import PassRun, StepResult

from ..layers import PassLayer, PassLog
from ..switches import ForcedSwitch

# XLA reads its flags when the first array is made. Of a flag that is given twice, the last counts.
_SKIP = """\
import os, re
_flags = os.environ.get("XLA_FLAGS", "")
_off = ",".join([*re.findall(r"--xla_disable_hlo_passes=(\\S+)", _flags), PASS])
os.environ["XLA_FLAGS"] = f"{_flags} --xla_disable_hlo_passes={_off}"
"""
_SHOW = """\
import os
os.environ["XLA_FLAGS"] = os.environ.get("XLA_FLAGS", "") + f" --xla_dump_hlo_as_text --xla_dump_hlo_pass_re={PASS}"
"""
_LOGGING = (
    ForcedSwitch("TF_CPP_MIN_LOG_LEVEL", "0"),
    ForcedSwitch("TF_CPP_VMODULE", "hlo_pass_pipeline=1,cpu_compiler=1"),
)
_PIPELINE = re.compile(r"Running HLO pass pipeline on module \S+ (.{1,200})")
_PASS = re.compile(r"\]   HLO pass (.{1,200})")


def _interrupted(result: StepResult) -> list[PassRun]:
    """The probe has the passes that ended from XLA's dumps. Only its log tells of one that did not."""
    first = _PIPELINE.search(result.stderr)
    if not (first and any(frame.function.startswith("backend_compile") for frame in result.frames[-3:])):
        return []
    last_module = result.stderr.rpartition(f": {first[1]}\n")[2]
    started = [] if "] Compiling: " in last_module else _PASS.findall(last_module)
    return [PassRun(name=name) for name in started[-1:]]


LAYERS = (
    PassLayer(
        skip=_SKIP, show=_SHOW, required=r"^(?:layout-assignment|copy-insertion|jaxpr\..*)$", may_ignore_skip=True
    ),
    PassLayer(log=PassLog(_LOGGING, _interrupted)),
)
