"""Turns the options of `run` and `ir` into a trial and a build."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import ValidationError

from bot.intake import MAX_BYTES, decode
from bot.triage.from_source import trees
from bot.triage.from_source.commit_sources import CommitSources
from bot.triage.inputs import BadInput, read_checkout, read_commit, read_overrides
from repro_runners.environments import WorkingTree
from repro_runners.files.blobs import BlobStore
from repro_runners.jobs.by_hand import RunByHand, WantedBuild, run_by_hand
from repro_runners.model import Attachment, CommitSource, Progress, Script, Step, Trial
from repro_runners.scripts import source
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS, Toolchain

_MAX_FILE_BYTES = 256 << 20
_IMPORT = re.compile(r"(?m)^[ \t]*(?:\w+ = [rb]?[\"']+)?((?:from [\w.]+ )?import [\w., ]+)")
_DOTTED = re.compile(r"\b[a-z_]\w{0,40}(?:\.\w{1,40}){1,4}", re.ASCII)


@dataclass(frozen=True, kw_only=True)
class ScriptRequest:
    script: Path
    arguments: Sequence[str] = ()
    versions: Mapping[str, str] = field(default_factory=dict)
    flags: Mapping[str, str] = field(default_factory=dict)
    tree: Path | None = None
    commit: str | None = None
    checkout: Path | None = None
    toolchain: str | None = None
    python: str | None = None
    architecture: int | None = None
    files: Sequence[Path] = ()
    with_pytest: bool = False
    seconds: float = 600


def run_script(request: ScriptRequest, settings: RunnerSettings, progress: Progress, passes: bool = False) -> RunByHand:
    """Raises BadInput or RunnerError."""
    text, versions = decode(_read(request.script, MAX_BYTES)), read_overrides(request.versions, {}).versions
    files = {request.script.name: text, **_modules_beside(request.script, text)}
    code = "\n".join(files.values())
    toolchain = _toolchain(request, versions, code)
    if unused := versions.keys() - toolchain.distribution.pinnable:
        raise BadInput(f"{min(unused)} is no part of a {toolchain.name} environment. Drop it, or give --toolchain.")
    imports = _imports(code) | ({"pytest"} if request.with_pytest else set())
    wanted = WantedBuild(toolchain, versions, _source(request, toolchain, settings), request.python, frozenset(imports))
    done = run_by_hand(wanted, _trial(request, files, settings), settings, progress, passes)
    if isinstance(wanted.source, WorkingTree) and done.composition:
        for warning in trees.warnings(wanted.source, toolchain, str(done.release.version), done.composition):
            progress(warning)
    return done


def _trial(request: ScriptRequest, files: dict[str, str], settings: RunnerSettings) -> Trial:
    program = (
        ("python", "-m", "pytest", "-q")
        if request.with_pytest
        else ("sh" if request.script.suffix == ".sh" else "python",)
    )
    blobs = BlobStore(settings.blobs_dir)
    try:
        step = Step(
            argv=(
                *program,
                f"./{request.script.name}" if request.script.name[0] == "-" else request.script.name,
                *request.arguments,
            ),
            env=dict(request.flags),
        )
        attached = tuple(
            Attachment(name=path.name, sha256=blobs.put(_read(path, _MAX_FILE_BYTES))) for path in request.files
        )
        script = Script(files=files, steps=(step,))
    except ValidationError as error:
        raise BadInput(f"{error.errors()[0]['input']!r} cannot be the name of a variable or of a file.") from None
    return Trial(script=script, attachments=attached, architecture=request.architecture, seconds=request.seconds)


def _read(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}.") from None
    if len(content) > limit:
        raise BadInput(f"{path} is over {limit >> 20} MB, more than the sandbox takes.")
    return content


def _modules_beside(script: Path, text: str) -> dict[str, str]:
    """Those that it imports, and that they import. No other file of the folder enters the sandbox."""
    found: dict[str, str] = {}
    unread = [text]
    for importer in unread:
        for name in sorted(f"{module}.py" for module in _imported(importer) if "." not in module):
            if name not in (*found, script.name) and (path := script.with_name(name)).is_file():
                found[name] = decode(_read(path, MAX_BYTES))
                unread.append(found[name])
    return found


def _imported(text: str) -> set[str]:
    """Line by line, since the Python may stand in a shell script or in a test's string."""
    return {module for line in _IMPORT.findall(text) for module in source.modules_used(line)}


def _imports(code: str) -> set[str]:
    names = (name.split(".") for name in _DOTTED.findall(code))
    used = {".".join(parts[:end]) for parts in names for end in range(2, len(parts) + 1)}
    return _imported(code) | used


def _toolchain(request: ScriptRequest, versions: Mapping[str, str], code: str) -> Toolchain:
    """Of those that the script fits, the one whose tree or version is given."""
    if request.toolchain is not None:
        if request.toolchain not in TOOLCHAINS:
            raise BadInput(
                f"There is no toolchain {request.toolchain!r}. Choose one of: {', '.join(sorted(TOOLCHAINS))}."
            )
        return TOOLCHAINS[request.toolchain]
    known = list(TOOLCHAINS.values())
    fitting = [one for one in known if re.search(one.in_reports.code_signs, code)]
    given = [one for one in known if (trees.holds(request.tree, one) if request.tree else one.package in versions)]
    if chosen := [one for one in fitting if one in given] or given or fitting:
        return chosen[0]
    raise BadInput(f"{request.script} imports no compiler that reprobot knows. Name one with --with PACKAGE==VERSION.")


def _source(
    request: ScriptRequest, toolchain: Toolchain, settings: RunnerSettings
) -> CommitSource | WorkingTree | None:
    if request.commit is None:
        return trees.read_tree(request.tree, toolchain) if request.tree else None
    if request.tree:
        raise BadInput("Give --tree or --commit, not both.")
    checkout = read_checkout(request.checkout or ".")
    assert checkout is not None
    sources = CommitSources(checkout, toolchain, settings)
    if (commit := sources.at(read_commit(checkout, request.commit))) is None:
        raise BadInput(
            f"{checkout.folder} does not hold the source of {toolchain.name}. Give its clone with --checkout."
        )
    return sources.whole(commit) if sources.recipe else commit
