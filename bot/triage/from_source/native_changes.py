"""Tells when a commit's or a working tree's native sources are not those of the libraries that were run."""

from collections.abc import Sequence

from bot.fetch.checkout import Checkout
from repro_runners.environments import WorkingTree
from repro_runners.model import Composition, code
from repro_runners.toolchains import Toolchain, is_native_source


def native_changes(checkout: Checkout, toolchain: Toolchain, old: str, new: str | None) -> list[str]:
    """With no `new`, in the working tree. Any change of a submodule counts."""
    submodules = {submodule.path for submodule in checkout.submodules(new or "HEAD")}
    return [
        path
        for path in checkout.changed(old, new)
        if path in submodules or is_native_source(path, toolchain.repository)
    ]


def unlike_the_wheel(
    checkout: Checkout, toolchain: Toolchain, version: str, composition: Composition | None, commit: str | None
) -> str | None:
    """With no `commit`, of the working tree."""
    if composition is None or not composition.wheel_libraries:
        return None
    release = f"{toolchain.package} {version}"
    if (tag := checkout.commit(f"refs/tags/{toolchain.repository.tag.format(version)}")) is None:
        return f"The libraries are those of {release}, which has no tag here to compare the native sources with."
    changed = native_changes(checkout, toolchain, tag, commit)
    return f"{_sources(changed)} not as in {release}, whose libraries were run." if changed else None


def newer_than_its_build(tree: WorkingTree, toolchain: Toolchain) -> str | None:
    if not tree.libraries:
        return None
    # The latest, since a build leaves alone the libraries that a change does not touch.
    library = max(tree.libraries, key=lambda name: tree.files[name][1])
    # A tree from an archive has no git to say which files are its own.
    files = Checkout(tree.folder).working_files() or [
        str(path.relative_to(tree.folder)) for path in tree.folder.rglob("*")
    ]
    sources = (name for name in files if is_native_source(name, toolchain.repository))
    paths = {name: tree.folder / name for name in sources}
    newer = [
        name for name, path in paths.items() if path.is_file() and path.stat().st_mtime_ns > tree.files[library][1]
    ]
    return f"{_sources(newer)} newer than {code(library)}, which was run. Build again." if newer else None


def _sources(names: Sequence[str]) -> str:
    if len(names) == 1:
        return f"The native source {code(names[0])} is"
    return f"{len(names)} native sources, such as {code(names[0])}, are"
