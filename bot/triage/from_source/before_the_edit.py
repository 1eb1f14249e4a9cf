"""Replays "I edited a kernel and nothing changed": a run of the committed code, and then one of the edited tree."""

from collections.abc import Mapping
from pathlib import PurePosixPath

from bot.fetch.checkout import Checkout
from repro_runners.environments import WorkingTree
from repro_runners.model import Complaint, Repro, Script, Step, code, is_work_path
from repro_runners.toolchains import TOOLCHAINS

_MAX_FILES = 20
_ABOUT_AN_EDIT = {Complaint.MISSING_OUTPUT, Complaint.REBUILT}


def with_run_before_the_edit(repro: Repro, tree: WorkingTree) -> Repro:
    """Only for a compiler whose cache is known to overlook its own source, and a report of one run."""
    toolchain, script = TOOLCHAINS[repro.toolchain], repro.scripts[0]
    if not (toolchain.caches.bypass and repro.claim.complaints & _ABOUT_AN_EDIT and script.python_steps == [0]):
        return repro
    committed = _as_committed(tree, toolchain.repository.packages)
    if not committed or len(committed) > _MAX_FILES:
        return repro
    # A copy beside the script is imported first, also by the processes that it starts.
    packages = toolchain.repository.packages.values()
    copy = Step(argv=("cp", "-rn", *(f"/env/lib/python3*/site-packages/{name}" for name in packages), "."))
    first = script.steps[0].model_copy(update={"quoted": ()})
    replayed = Script(
        files=script.files | committed,
        steps=(copy, first, Step(argv=("rm", "-r", *packages)), *script.steps),
        adaptations=script.adaptations,
    ).adapted(f"ran it first without the tree's uncommitted edits of {', '.join(map(code, committed))}")
    return repro.model_copy(update={"scripts": (replayed, *repro.scripts[1:])})


def _as_committed(tree: WorkingTree, packages: Mapping[str, str]) -> dict[str, str]:
    """The edited Python files, by their installed names."""
    checkout, found = Checkout(tree.folder), {}
    for path in map(PurePosixPath, checkout.changed("HEAD")):
        for folder, place in packages.items():
            if path.suffix == ".py" and path.is_relative_to(folder) and (text := checkout.text("HEAD", str(path))):
                found[f"{place}/{path.relative_to(folder)}"] = text
    return {name: text for name, text in found.items() if is_work_path(name)}
