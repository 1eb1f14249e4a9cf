"""Puts a report's code blocks and commands together into scripts."""

import posixpath
from collections.abc import Sequence
from dataclasses import dataclass

from repro_runners.model import MAX_STEPS, Script, Step, is_work_path
from repro_runners.toolchains import Toolchain

from . import shell
from .listings import Listing, programs
from .segments import Segment
from .steps import Shell
from .timeline import follow

DEFAULT_NAME = "repro.py"
_MAX_VERSIONS = 3


@dataclass
class Assembly:
    scripts: list[Script]
    """Likeliest first."""
    outputs: list[list[str]]
    """Output in the transcripts that belongs to no single step."""
    missing: list[str]
    """Files that a command runs and the report does not hold."""


def assemble(segments: Sequence[Segment], toolchain: Toolchain) -> Assembly:
    timeline = follow(segments, with_inline=False)
    if not any(step.is_python for _, step in timeline.steps):
        timeline = follow(segments, with_inline=True)
    mains, helpers = programs(timeline.listings, toolchain)
    scripts: list[Script] = []
    missing: list[str] = []
    steps = _with_implied_runs(timeline.steps)
    if any(step.is_python for _, step in steps):
        commanded, missing = _commanded(steps, mains, helpers)
        scripts += [commanded] if commanded else []
    in_use = {text for script in scripts for text in script.sources}
    setup = [step for _, step in steps if step.argv[0] in ("mkdir", "unzip", "tar")][: MAX_STEPS - 1]
    last = next((step for _, step in reversed(steps) if step.is_python), None) or timeline.terminal.step(
        shell.Command(["python", "x"])
    )
    assert last is not None
    for main in sorted(mains, key=lambda listing: -listing.promise):
        if main.text not in in_use:
            scripts.append(_default(main, helpers, setup, last.env))
    return Assembly(scripts[:_MAX_VERSIONS], timeline.outputs, missing)


def _with_implied_runs(steps: list[tuple[int, Step]]) -> list[tuple[int, Step]]:
    """A script is copied in order to be run, and the original with it."""
    if any(step.is_python for _, step in steps):
        return steps
    result = []
    for clock, step in steps:
        copies = step.argv[0] in ("cp", "mv") and len(step.argv) == 3 and all(a.endswith(".py") for a in step.argv[1:])
        runs = [Step(argv=("python", name), cwd=step.cwd) for name in step.argv[1:]] if copies else []
        result += [(clock, item) for item in (*runs[:1], step, *runs[1:])]
    return result


def _commanded(
    steps: list[tuple[int, Step]], mains: list[Listing], helpers: list[Listing]
) -> tuple[Script | None, list[str]]:
    """The reporter's own sequence. Each command sees the latest version of a file that stands above it."""
    named = [listing for listing in (*mains, *helpers) if listing.name]
    unnamed = [listing for listing in mains if not listing.name] or mains
    on_disk: dict[str, str] = {}
    copied: set[str] = set()
    kept, missing = [], []
    for clock, step in steps[:MAX_STEPS]:
        files = {
            name: _version_at(clock, [x for x in named if x.name == name]).text
            for name in {x.name or "" for x in named}
        }
        if target := _target(step):
            path = Shell(cwd=step.cwd).path(target)
            if path not in files and path not in copied:
                path = next((name for name in files if posixpath.basename(name) == posixpath.basename(path)), path)
            if path not in files and path not in copied:
                # A test of the project's own is not the snippet that happens to stand beside it.
                if not unnamed or not is_work_path(path) or ("pytest" in step.argv and "/" in target):
                    missing.append(target)
                    continue
                files[path] = _version_at(clock, unnamed).text
            relative = posixpath.relpath(path, step.cwd)
            step = step.model_copy(update={"argv": tuple(word.replace(target, relative, 1) for word in step.argv)})
        elif step.argv[0] in ("cp", "mv") and len(step.argv) > 2:
            origin, copy = (Shell(cwd=step.cwd).path(word) for word in step.argv[-2:])
            copied |= {copy, posixpath.join(copy, posixpath.basename(origin))}
            if origin.endswith(".py") and origin not in files | on_disk and unnamed and is_work_path(origin):
                files[origin] = _version_at(clock, unnamed).text
        elif step.is_python and not files and unnamed:
            is_test = "pytest" in step.argv or "unittest" in step.argv
            module = (
                step.argv[2]
                if step.argv[1:2] == ("-m",) and len(step.argv) > 2 and step.argv[2].isidentifier()
                else "repro"
            )
            files["test_repro.py" if is_test else f"{module[:60]}.py"] = _version_at(clock, unnamed).text
        writes = {name: text for name, text in sorted(files.items()) if on_disk.get(name) != text}
        on_disk |= writes
        kept.append(step.model_copy(update={"writes": writes}))
    if not any(step.is_python for step in kept):
        return None, missing
    return Script(files=kept[0].writes, steps=(kept[0].model_copy(update={"writes": {}}), *kept[1:])), missing


def _target(step: Step) -> str | None:
    files = (word.partition("::")[0] for word in step.argv[1:])
    return next((name for name in files if name.endswith(".py")), None) if step.is_python else None


def _version_at(clock: int, listings: list[Listing]) -> Listing:
    above = [listing for listing in listings if listing.position <= clock]
    best = max(listing.promise for listing in above or listings)
    return [x for x in above if x.promise > best - 2][-1] if above else max(listings, key=lambda x: x.promise)


def _default(main: Listing, helpers: list[Listing], setup: list[Step], env: dict[str, str]) -> Script:
    name = main.name or DEFAULT_NAME
    argv = ("python", "-m", "pytest", "-s", name) if main.is_test else ("python", name)
    files = {helper.name: helper.text for helper in helpers if helper.name}
    return Script(files=files | {name: main.text}, steps=(*setup, Step(argv=argv, env=env)))
