"""Gives the reporter's own commands their files. Each sees the latest version that stands above it in the report."""

import posixpath
from dataclasses import dataclass, field

from bot.intake.shell.steps import work_path
from repro_runners.model import MAX_STEPS, Script, Step, is_work_path

from .programs import Listing


def replay(
    steps: list[tuple[int, Step]], mains: list[Listing], helpers: list[Listing]
) -> tuple[Script | None, list[str]]:
    """The script, if any command can be run, and the files that the others lack."""
    named = [listing for listing in (*mains, *helpers) if listing.name]
    folder = _Folder(sorted(named, key=lambda x: x.position), [x for x in mains if not x.name] or mains)
    kept = [ready for clock, step in steps[:MAX_STEPS] if (ready := folder.prepare(clock, step))]
    if not any(step.is_python for step in kept):
        return None, folder.missing
    first = kept[0].model_copy(update={"writes": {}})
    return Script(files=kept[0].writes, steps=(first, *kept[1:])), folder.missing


@dataclass
class _Folder:
    named: list[Listing]
    unnamed: list[Listing]
    """What a command means when it runs a file that no block is named for."""
    on_disk: dict[str, str] = field(default_factory=dict)
    copied: set[str] = field(default_factory=set)
    missing: list[str] = field(default_factory=list)

    def prepare(self, clock: int, step: Step) -> Step | None:
        names = sorted({listing.name for listing in self.named if listing.name})
        files = {name: _version_at(clock, [x for x in self.named if x.name == name]) for name in names}
        step = _with_ending(step) if set(step.argv[1:2]).isdisjoint(files) else step
        if target := _target(step):
            if (path := self._locate(target, step, files)) is None:
                self.missing.append(target)
                return None
            if path not in files and path not in self.copied:
                files[path] = _version_at(clock, self.unnamed)
            relative = posixpath.relpath(f"/{path}", f"/{step.cwd}")
            step = step.model_copy(update={"argv": tuple(word.replace(target, relative, 1) for word in step.argv)})
        elif (path := self._file_needed(step, files)) and self.unnamed and is_work_path(path):
            files[path] = _version_at(clock, self.unnamed)
        if step.argv[0] in ("cp", "mv") and len(step.argv) > 2:
            origin, copy = (work_path(step.cwd, word) for word in step.argv[-2:])
            self.copied |= {copy, posixpath.join(copy, posixpath.basename(origin))}
        writes = {name: text for name, text in files.items() if self.on_disk.get(name) != text}
        self.on_disk |= writes
        return step.model_copy(update={"writes": writes})

    def _locate(self, target: str, step: Step, files: dict[str, str]) -> str | None:
        path = work_path(step.cwd, target)
        if path in files or path in self.copied:
            return path
        if namesake := next((name for name in files if posixpath.basename(name) == posixpath.basename(path)), None):
            return namesake
        # A test of the project's own is not the snippet that happens to stand beside it.
        is_theirs = "pytest" in step.argv and "/" in target
        return path if self.unnamed and is_work_path(path) and not is_theirs else None

    def _file_needed(self, step: Step, files: dict[str, str]) -> str | None:
        """The name under which a command that runs no file expects the script."""
        if step.argv[0] in ("cp", "mv", "sed") and len(step.argv) > 2:
            path = work_path(step.cwd, step.argv[-1 if step.argv[0] == "sed" else -2])
            return path if path.endswith(".py") and path not in {*files, *self.on_disk, *self.copied} else None
        if not step.is_python or files:
            return None
        if "pytest" in step.argv or "unittest" in step.argv:
            return "test_repro.py"
        is_module = step.argv[1:2] == ("-m",) and len(step.argv) > 2 and step.argv[2].isidentifier()
        return f"{step.argv[2]}.py" if is_module else "repro.py"


def _with_ending(step: Step) -> Step:
    """What follows `python` at once is a script, and only a file that ends in `.py` is read and edited as one."""
    match step.argv:
        case ("python", name, *rest) if name.isidentifier():
            return step.model_copy(update={"argv": ("python", f"{name}.py", *rest)})
    return step


def _target(step: Step) -> str | None:
    files = (word.partition("::")[0] for word in step.argv[1:])
    return next((name for name in files if name.endswith(".py")), None) if step.is_python else None


def _version_at(clock: int, listings: list[Listing]) -> str:
    """The latest above the command, unless it looks much less like the repro than an earlier one."""
    above = [listing for listing in listings if listing.position <= clock]
    if not above:
        return max(listings, key=lambda listing: listing.promise).text
    best = max(listing.promise for listing in above)
    return [listing for listing in above if listing.promise > best - 2][-1].text
