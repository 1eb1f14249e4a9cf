"""Finds the working tree that a user names, and says what of it was run."""

import datetime
import os
from collections.abc import Sequence
from pathlib import Path

from bot.fetch.checkout import Checkout
from bot.triage.inputs import BadInput
from repro_runners.environments import WorkingTree
from repro_runners.model import Composition, code
from repro_runners.toolchains import Toolchain

from .native_changes import newer_than_its_build, unlike_the_wheel

_MAX_NAMED = 3


def read_tree(given: str | os.PathLike[str], toolchain: Toolchain) -> WorkingTree:
    """A folder inside a clone stands for its top, as it does for git."""
    if not Path(given).is_dir():
        raise BadInput(f"{given} is not a folder. Give the compiler's working tree.")
    for folder in filter(None, [Path(given), Checkout(Path(given)).top]):
        if holds(folder, toolchain):
            checkout = Checkout(folder)
            return WorkingTree.read(folder, _day_of(checkout), toolchain, checkout.last_tag("HEAD"))
    lacking = next(iter(toolchain.repository.packages))
    raise BadInput(f"{given} is not a working tree of {toolchain.name}: it has no {lacking}/__init__.py.")


def holds(folder: Path, toolchain: Toolchain) -> bool:
    return any((folder / package / "__init__.py").is_file() for package in toolchain.repository.packages)


def _day_of(checkout: Checkout) -> datetime.date:
    """When it left main, or its branch's last release: a commit made today may be on code of last year."""
    head, main = checkout.commit("HEAD"), checkout.main
    marks = [(main and checkout.fork_point(main, head)) or head, checkout.last_tag(head)] if head else []
    return max(
        filter(None, map(checkout.day_of, filter(None, marks))), default=datetime.datetime.now(datetime.UTC).date()
    )


def provenance(toolchain: Toolchain, version: str, composition: Composition) -> list[str]:
    """Which files came from the tree, and which from a wheel."""
    folders = ", ".join(
        dict.fromkeys(f"{place.partition('/')[0]}/" for place in toolchain.repository.packages.values())
    )
    own = f"its own {_listed(composition.own_libraries)} among them" if composition.own_libraries else "no library"
    borrowed = from_the_wheel(composition)
    wheel = f"{borrowed}, and its dependencies" if borrowed else "only its dependencies"
    return [
        f"From the tree: {composition.own_files} files of {folders}, with {own}.",
        "From wheels: the dependencies of its day."
        if version == "0"
        else f"From the wheel of {toolchain.package} {version}: {wheel}.",
    ]


def from_the_wheel(composition: Composition) -> str:
    count = len(composition.wheel_libraries) + composition.wheel_file_count
    return _listed([*composition.wheel_libraries, *composition.wheel_files], count)


def warnings(tree: WorkingTree, toolchain: Toolchain, version: str, composition: Composition) -> list[str]:
    stale = newer_than_its_build(tree, toolchain) if composition.own_libraries else None
    return list(filter(None, [stale, unlike_the_wheel(Checkout(tree.folder), toolchain, version, composition, None)]))


def _listed(names: Sequence[str], count: int = 0) -> str:
    more = max(count, len(names)) - _MAX_NAMED
    return ", ".join(map(code, names[:_MAX_NAMED])) + (f" and {more} more" if more > 0 else "")
