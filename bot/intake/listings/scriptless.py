"""Repros with no script of their own: a test of the project, or a block of IR."""

import re
from collections.abc import Sequence

from bot.intake.markup.segments import Segment
from repro_runners.model import MAX_STEPS, Script, Step, is_work_path
from repro_runners.toolchains import Toolchain

_TEST_FOLDER = re.compile(r"(?:\./)?((?:\w[\w.-]{0,60}/){0,6}?tests?)/[\w./-]{1,150}(?:::.{0,200})?")
_TEST_MODULE = re.compile(r"[\w.]{1,60}\.(?:runtests|tests\.[\w.]{1,200})")


def project_test(steps: Sequence[Step]) -> Script | None:
    runs = [
        step for step in steps if step.is_python and (_folders(step) or any(map(_TEST_MODULE.fullmatch, step.argv)))
    ]
    folders = tuple(dict.fromkeys(folder for step in runs for folder in _folders(step)))
    return Script(files={}, steps=tuple(runs[:MAX_STEPS]), repository_folders=folders) if runs else None


def replayed_ir(segments: Sequence[Segment], toolchain: Toolchain, env: dict[str, str]) -> Script | None:
    files = toolchain.in_reports.replay("\n".join(segment.text for segment in segments))
    if not files:
        return None
    steps = (Step(argv=("python", "replay.py"), env=env),)
    return Script(
        files=files, steps=steps, adaptations=("wrote `replay.py`, which compiles the report's IR",), speculative=True
    )


def _folders(step: Step) -> list[str]:
    return [found[1] for word in step.argv if (found := _TEST_FOLDER.fullmatch(word)) and is_work_path(found[1])]
