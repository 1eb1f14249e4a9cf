"""Reads the installed compiler's source and symbols. That is done in the sandbox, like all that touches a build."""

import json
from collections.abc import Mapping, Sequence

from pydantic import ValidationError

from repro_runners.model import Frame, Frozen, Script, Step, Trial
from repro_runners.toolchains import Toolchain

from .runner import TrialRunner

_READ = Step(argv=("python", "-m", "reprobot_probe.source_reader", "asked.json"))


class SourceAnswer(Frozen):
    lines: tuple[Frame, ...] = ()
    native_files: tuple[str, ...] = ()
    symbols: tuple[str, ...] = ()


def read_source(
    runner: TrialRunner,
    lines: Mapping[str, Sequence[int]] = {},
    native_files_of: Toolchain | None = None,
    frames: Sequence[tuple[str, int]] = (),
) -> SourceAnswer:
    """Empty if the build cannot answer, as when the machine has no `nm`."""
    source = native_files_of.source if native_files_of else None
    native = (source.libraries, source.native_path) if source and source.libraries else None
    asked = json.dumps({"lines": lines, "native": native, "frames": frames})
    result = runner.run(Trial(script=Script(files={"asked.json": asked}, steps=(_READ,)))).steps[0]
    try:
        return SourceAnswer.model_validate_json(result.stdout)
    except ValidationError:
        return SourceAnswer()
