"""Builds an environment once, whichever processes ask for it, and lends it out as a jail."""

import contextlib
import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from repro_runners.errors import RunnerError
from repro_runners.files import seals
from repro_runners.files.blobs import BlobStore
from repro_runners.files.trees import remove_tree
from repro_runners.model import CommitSource, Composition, Progress, Script, Step, StepResult, Trial
from repro_runners.sandbox import Jail, Limits, Mount
from repro_runners.sandbox.bubblewrap import chown_to_jail_user
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import Toolchain

from . import cpu_torch
from .choice import bases_for
from .cpu_builds.sources import CpuBuilds
from .eviction import prune
from .from_source.errors import Unbuilt
from .from_source.laying import Laying
from .from_source.native import NativeBuild
from .from_source.working_tree import WorkingTree
from .index import FRESH_SECONDS, Index, Release
from .installer import Installer
from .manifest import Manifest
from .origins import ReadyEnvironment
from .own_builds import ready, registered
from .own_builds.builds_file import read_entries, recipe_for
from .request import EnvironmentSpec
from .store import Slot
from .uv import Unresolvable, Uv

_LAYOUT = 2
_WARM_UP_SECONDS = 600
_IMPORT_ALL = """\
import contextlib, importlib, pkgutil, sysconfig
for module in pkgutil.iter_modules([sysconfig.get_path("purelib")]):
    with contextlib.suppress(BaseException):
        importlib.import_module(module.name)
"""


@dataclass(frozen=True)
class Built:
    jail: Jail
    python: str
    packages: dict[str, str]
    warm_up_failure: str | None = None
    """How the toolchain's own small program failed here, if it did."""
    is_new: bool = False
    """It was built just now, so building it again would mend nothing."""
    composition: Composition | None = None


class Builder:
    def __init__(self, settings: RunnerSettings, progress: Progress = lambda message: None) -> None:
        self._settings, self._progress = settings, progress
        settings.environments_dir.mkdir(parents=True, exist_ok=True)
        self._uv = Uv(settings.cache_dir, settings.index_url)
        self.index = Index(settings.index_url, settings.cache_dir)
        self._cpu_builds = CpuBuilds(settings, self._uv, self.index)

    def releases(self, toolchain: Toolchain, max_age: float = FRESH_SECONDS) -> list[Release]:
        """Those that can be run, oldest first. A registered build takes the place of the index's of its version."""
        entries = [entry for entry in read_entries(self._settings) if entry.toolchain == toolchain.name]
        own = [release for entry in entries if (release := registered.offer(entry, self._uv).release)]
        replaced = {release.version for release in own if not release.nightly}
        packages = toolchain.distribution.packages if toolchain.distribution.is_on_index else ()
        listed = (release for package in packages for release in self.index.releases(package, max_age))
        others = [r for r in listed if r.version >= toolchain.distribution.oldest and r.version not in replaced]
        if toolchain.package == cpu_torch.NAME:
            others = self._cpu_builds.among(others, max_age)
        return sorted([*own, *others])

    def bases(self, source: CommitSource | WorkingTree, toolchain: Toolchain, releases: list[Release]) -> list[Release]:
        """The ways to run a commit or a working tree, likeliest first."""
        is_built = source.libraries if isinstance(source, WorkingTree) else recipe_for(toolchain.name, self._settings)
        if isinstance(source, WorkingTree):  # a wheel may come out days after its tag
            tagged = (one.day for one in releases if toolchain.repository.tag.format(one.version) == source.last_tag)
            source = replace(source, day=max([source.day, *tagged]))
        return bases_for(source, toolchain.package, releases, bool(is_built))

    @contextlib.contextmanager
    def open(self, request: EnvironmentSpec, afresh: bool = False) -> Iterator[Built]:
        """Raises Unresolvable if no Python here has the wheels. No process evicts it while it is open."""
        source, toolchain = request.release.source, request.toolchain
        recipe = recipe_for(toolchain.name, self._settings) if isinstance(source, CommitSource) else None
        if isinstance(source, WorkingTree):
            request = replace(request, python=source.python or request.python)
        elif recipe:
            request = replace(request, build_needs=recipe.requires)
        elif source and not toolchain.repository.runs_unbuilt:
            raise Unbuilt(f"Running {source.name} would need a native build, for which the bot has no command.")
        slot = self._slot(request)
        with contextlib.ExitStack() as stack:
            built, manifest = stack.enter_context(self._open_release(request, slot, afresh))
            native = None
            if recipe and isinstance(source, CommitSource):
                # Other reports will use the build, so no reporter's versions and no card's may go into it.
                plain = replace(request, pins={}, forced=False, bounds=(), python=manifest.python.series)
                made_in = (built, manifest)
                if request.pins or request.bounds:
                    made_in = stack.enter_context(self._open_release(plain, self._slot(plain), afresh=False))
                build = NativeBuild(source, recipe, plain, made_in[1], made_in[0].jail, self._settings, self._progress)
                native = stack.enter_context(build.files())
            if source:
                laying = Laying(source, toolchain, slot.folder, manifest, built.jail, native, self._settings)
                jail, composition = stack.enter_context(laying.open())
                # The source may be what is broken, and installing its dependencies again would not mend that.
                built = replace(built, jail=jail, composition=composition, warm_up_failure=None, is_new=True)
            yield built

    @contextlib.contextmanager
    def _open_release(self, request: EnvironmentSpec, slot: Slot, afresh: bool) -> Iterator[tuple[Built, Manifest]]:
        self._uv.drop_damaged_pythons()
        with slot.using():
            with slot.building():
                cached = slot.manifest if not afresh and seals.is_intact(slot.folder) else None
                manifest = cached or self._build(request, slot.folder)
                seal = seals.seal_on(slot.folder)
            if not cached:
                prune(self._settings)
            jail = self._jail(request.toolchain, manifest, slot.folder)
            yield (
                Built(jail, manifest.python.version, manifest.packages, manifest.warm_up_failure, not cached),
                manifest,
            )
            if seals.seal_on(slot.folder) != seal:
                raise RunnerError(f"Another job found {slot.folder.name} damaged while this one used it. Try again.")

    def _slot(self, request: EnvironmentSpec) -> Slot:
        release = request.release
        key = [
            _LAYOUT,
            request.requirements(self._settings.extra_packages),
            sorted(request.pins.items()),
            request.forced,
            request.python,
            request.toolchain.runtime.warm_up,
            self.index.url,
            *request.bounds,
            *(["cpu"] if request.needs_cpu_build else []),
            *([str(release.day), registered.fingerprint(release.origin)] if release.origin else []),
        ]
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:12]
        return Slot(self._settings.environments_dir / f"{release.package}-{release.version}-{digest}")

    def _build(self, request: EnvironmentSpec, folder: Path) -> Manifest:
        (folder / seals.FILE_NAME).unlink(missing_ok=True)  # first, for those who are using it
        remove_tree(folder)
        try:
            manifest = self._install(request, folder)
            failure = _failure(self._warm_up(request, manifest, folder))
            manifest = manifest.model_copy(update={"warm_up_failure": failure})
            manifest.write(folder)
            seals.seal(folder)
        except BaseException:
            remove_tree(folder)  # it may be what filled the disk
            raise
        return manifest

    def _install(self, request: EnvironmentSpec, folder: Path) -> Manifest:
        if isinstance(origin := request.release.origin, ReadyEnvironment):
            installed = ready.read(origin.path).packages
            if any(installed.get(name, version) != version for name, version in request.pins.items()):
                raise Unresolvable("the versions in a ready environment cannot be changed")
            return ready.adopt(origin.path, folder / "venv")
        if request.needs_cpu_build:
            return self._cpu_builds.install(request, folder / "venv")
        return Installer(self._settings, self._uv, self.index).install(request, folder / "venv")

    def _warm_up(self, request: EnvironmentSpec, manifest: Manifest, folder: Path) -> StepResult:
        """Compiles bytecode by using the compiler, in the sandbox, into a folder of its own.

        The installed files are hard links into uv's cache, so they are never writable.
        """
        built = folder / "built"
        built.mkdir()
        built.chmod(0o755)
        chown_to_jail_user(built)
        modules = request.listed_imports(self._settings.extra_packages)
        # With no compiler to use, the bytecode worth having is that of its dependencies.
        first = request.toolchain.runtime.warm_up if request.release.has_wheel else _IMPORT_ALL
        programs = [first, *(f"import {module}" for module in modules)]
        steps = tuple(Step(argv=("python", "warm_up.py"), writes={"warm_up.py": text}) for text in programs)
        jail = self._jail(request.toolchain, manifest, folder, writable=True)
        return jail.run(Trial(script=Script(files={}, steps=steps), seconds=_WARM_UP_SECONDS)).steps[0]

    def _jail(self, toolchain: Toolchain, manifest: Manifest, folder: Path, writable: bool = False) -> Jail:
        return Jail(
            python="/env/bin/python",
            mounts=[
                *manifest.python.mounts,
                Mount(folder / "venv", "/env"),
                *(Mount(path, f"/env/{path.name}") for path in manifest.borrowed),
                Mount(folder / "built", "/built", writable),
            ],
            limits=Limits.from_settings(self._settings),
            probe=toolchain.runtime.probe,
            variables={"PYTHONPYCACHEPREFIX": "/built/bytecode", **toolchain.runtime.variables},
            blobs=BlobStore(self._settings.blobs_dir),
            backend=self._settings.sandbox,
        )


def _failure(result: StepResult) -> str | None:
    """One line that is safe to print on a terminal."""
    if result.passed:
        return None
    last_line = result.stderr.strip().rpartition("\n")[2]
    text = str(result.error or f"{result.ending} {result.detail} {last_line}")
    return "".join(filter(str.isprintable, " ".join(text.split())))[:200]
