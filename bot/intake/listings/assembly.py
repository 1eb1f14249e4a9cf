"""Puts a report's code blocks and commands together into scripts."""

import re
from dataclasses import dataclass

from repro_runners.model import MAX_STEPS, Script, Step
from repro_runners.toolchains import Toolchain

from .programs import Listing, programs
from .replay import replay
from .timeline import Timeline

DEFAULT_NAME = "repro.py"
_MAX_VERSIONS = 3

_Timed = list[tuple[int, Step]]


@dataclass
class Assembly:
    scripts: list[Script]
    """Likeliest first."""
    missing: list[str]
    """Files that a command runs and the report does not hold."""


def assemble(timeline: Timeline, toolchain: Toolchain) -> Assembly:
    mains, helpers = programs(timeline.listings, toolchain)
    ranked = sorted(mains, key=lambda listing: -listing.promise)
    runs = [step for _, step in timeline.steps if step.is_python]
    env = runs[-1].env if runs else timeline.terminal.flags(toolchain.switches.flag_prefixes)
    steps = timeline.steps if runs else _with_copies_run(timeline.steps)
    if timeline.revisions and ranked:
        steps = _with_reruns(steps, timeline.revisions, _run_of(ranked[0], env))
    commanded, missing = replay(steps, mains, helpers)
    if commanded and not mains and not re.search(toolchain.in_reports.code_signs, "\n".join(commanded.sources)):
        commanded = None
    scripts = [commanded] if commanded else []
    in_use = set(commanded.sources if commanded else ())
    setup = [step for _, step in steps if step.argv[0] in ("mkdir", "unzip", "tar")][: MAX_STEPS - 1]
    files = {helper.name: helper.text for helper in helpers if helper.name}
    for main in ranked:
        if main.text not in in_use:
            in_use.add(main.text)
            own = {main.name or DEFAULT_NAME: main.text}
            scripts.append(Script(files=files | own, steps=(*setup, _run_of(main, env))))
    return Assembly(scripts[:_MAX_VERSIONS], missing)


def _run_of(main: Listing, env: dict[str, str]) -> Step:
    name = main.name or DEFAULT_NAME
    return Step(argv=("python", "-m", "pytest", "-s", name) if main.is_test else ("python", name), env=env)


def _with_copies_run(steps: _Timed) -> _Timed:
    """A script is copied in order to be run, and the original with it."""
    result = []
    for clock, step in steps:
        copies = step.argv[0] in ("cp", "mv") and len(step.argv) == 3 and all(a.endswith(".py") for a in step.argv[1:])
        runs = [Step(argv=("python", name), cwd=step.cwd) for name in step.argv[1:]] if copies else []
        result += [(clock, item) for item in (*runs[:1], step, *runs[1:])]
    return result


def _with_reruns(steps: _Timed, revisions: list[int], default: Step) -> _Timed:
    """A file that is changed between two runs needs a run on either side, also where only the prose says so."""
    runs = [(clock, step) for clock, step in steps if step.is_python]
    implied = []
    if not any(clock < revisions[0] for clock, _ in runs):
        implied.append((revisions[0] - 1, runs[0][1] if runs else default))
    if not any(clock > revisions[-1] for clock, _ in runs):
        implied.append((revisions[-1], runs[-1][1] if runs else default))
    unquoted = [(clock, step.model_copy(update={"quoted": ()})) for clock, step in implied]
    return sorted([*steps, *unquoted], key=lambda timed: timed[0])
