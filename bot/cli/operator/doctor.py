"""What `reprobot doctor` examines: one function a subject, each problem with its mend."""

import shutil
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from repro_runners import sandbox
from repro_runners.environments import Index, cpu_torch
from repro_runners.environments.disk_use import DiskUse
from repro_runners.environments.own_builds import registered
from repro_runners.environments.own_builds.builds_file import Recipe, read_entries, recipe_for
from repro_runners.environments.pythons import Python, find_pythons
from repro_runners.environments.store import slots
from repro_runners.environments.uv import Uv
from repro_runners.environments.wheel_folder import wheels_in
from repro_runners.errors import RunnerError
from repro_runners.sandbox import cgroups
from repro_runners.sandbox.bubblewrap import SYSTEM_PATH
from repro_runners.sandbox.gpus import find_gpus
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

from . import sandbox_trials
from .formatting import cache_summary, describe, public_url, size
from .gpu_trial import launch_problem


class Level(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "FAILED"
    """Triage could not work."""


@dataclass(frozen=True)
class Check:
    level: Level
    subject: str
    text: str

    def __str__(self) -> str:
        return f"{self.level:<8} {self.subject:<11} {self.text}"


def examine(settings: RunnerSettings) -> Iterator[Check]:
    uv = Uv(settings.cache_dir, settings.index_url)
    pythons = find_pythons(uv.pythons_dir)
    working: list[Python] = []
    try:
        sandbox.check()
    except RunnerError as error:
        yield Check(Level.FAILED, "sandbox", str(error))
        yield Check(Level.OK, "Pythons", f"{_versions(pythons)} (not tried in the sandbox)")
    else:
        yield Check(Level.OK, "sandbox", "gVisor starts" if settings.sandbox == "gvisor" else "bubblewrap starts")
        yield _whole_tree()
        working = [python for python in pythons if _runs(python)]
        yield from _in_sandbox(pythons, working)
    yield from _gpus(settings, working)
    yield _index(settings)
    yield _torch(settings, pythons)
    try:
        yield from _cache(settings)
        yield from _builds(settings, uv)
    except OSError as error:
        yield Check(Level.FAILED, "cache", f"{error}. Set REPROBOT_CACHE_DIR to a folder that this user can write to.")


def _in_sandbox(pythons: list[Python], working: list[Python]) -> Iterator[Check]:
    if not working:
        yield Check(Level.FAILED, "Pythons", "None runs in the sandbox. Run: sudo apt-get install python3")
        return
    yield from _limits(working[0])
    yield Check(Level.OK, "Pythons", _versions(working))
    for python in pythons:
        if python not in working:
            # Triage tries the first before any other, so a fault there stops it.
            level = Level.FAILED if python == pythons[0] else Level.WARNING
            mend = f"Make it readable by all (chmod -R a+rX {python.prefix}), or reinstall it."
            yield Check(level, "Pythons", f"{python.version} does not run in the sandbox. {mend}")
    if sandbox_trials.compiles_c(working[0]):
        yield Check(Level.OK, "C compiler", "cc builds a library in the sandbox")
    else:
        loss = "cc does not work in the sandbox, and some GPU stand-ins and the types of C++ errors need it."
        yield Check(Level.WARNING, "C compiler", f"{loss} Run: sudo apt-get install gcc libc6-dev")


def _runs(python: Python) -> bool:
    try:
        return sandbox_trials.runs(python)
    except RunnerError:
        return False


def _limits(python: Python) -> Iterator[Check]:
    measured = sandbox_trials.enforced(python)
    if held := [name for name, holds in measured.items() if holds]:
        yield Check(Level.OK, "limits", f"enforced: {', '.join(held)}")
    if broken := [name for name, holds in measured.items() if not holds]:
        mend = "Use a stock Linux kernel, or set these limits on the container or service around reprobot."
        yield Check(Level.WARNING, "limits", f"not enforced: {', '.join(broken)}. {mend}")


def _whole_tree() -> Check:
    if home := cgroups.home():
        return Check(Level.OK, "limits", f"cgroup v{home.version} holds a trial's memory and processes")
    loss = "no cgroup can be made, so a watchdog holds a trial's memory, and a fast script can overshoot."
    mend = "Run as a systemd service with Delegate=yes, or under: systemd-run --user --scope -p Delegate=yes"
    return Check(Level.WARNING, "limits", f"{loss} {mend}")


def _gpus(settings: RunnerSettings, pythons: list[Python]) -> Iterator[Check]:
    if gpus := find_gpus():
        for gpu in gpus:
            problem = launch_problem(gpu, pythons[0]) if pythons else f"{gpu.name} was not tried, for want of a jail."
            runs = f"{gpu.name} (sm_{gpu.architecture}) runs a kernel in the sandbox"
            yield Check(Level.WARNING if problem else Level.OK, "GPUs", problem or runs)
        if lacking := [python for python in pythons if not sandbox_trials.has_headers(python)]:
            loss = f"Python.h of {_versions(lacking)} is not in the sandbox, and some kernels' launchers need it."
            yield Check(Level.WARNING, "GPUs", f"{loss} Run: sudo apt-get install python3-dev")
    elif not shutil.which("nvidia-smi"):
        yield Check(Level.OK, "GPUs", "none, so kernels are compiled and not run")
    elif settings.sandbox == "gvisor":
        yield Check(Level.WARNING, "GPUs", "gVisor's jail takes none. To use them, set REPROBOT_SANDBOX=bubblewrap.")
    else:
        yield Check(Level.WARNING, "GPUs", "None is to be had. Run nvidia-smi, and look at CUDA_VISIBLE_DEVICES.")


def _index(settings: RunnerSettings) -> Check:
    packages = (toolchain.distribution.packages[-1] for toolchain in TOOLCHAINS.values())
    try:
        with tempfile.TemporaryDirectory() as empty:  # a saved list would hide an index that is down
            has_any = any(map(Index(settings.index_url, Path(empty)).releases, packages))
    except RunnerError as error:
        return Check(Level.WARNING, "index", str(error))
    if not has_any:
        return Check(Level.WARNING, "index", "It has no wheel of any compiler. Check REPROBOT_INDEX_URL.")
    return Check(Level.OK, "index", f"{public_url(settings.index_url)} lists releases with their days")


def _torch(settings: RunnerSettings, pythons: list[Python]) -> Check:
    try:
        source = cpu_torch.source(settings.torch_source)
    except RunnerError as error:
        return Check(Level.WARNING, "torch", f"{error} Correct the setting or unset it.")
    if "://" in source.location:
        return Check(Level.OK, "torch", f"from {public_url(source.location)} (not contacted)")
    wheels = [w for w in wheels_in(Path(source.location)) if f"{w.package}=={w.version}" == source.requirement]
    found = f"{source.requirement} in {source.location}"
    if fitting := [python for python in pythons if any(wheel.fits(python) for wheel in wheels)]:
        return Check(Level.OK, "torch", f"{found}, for Python {_versions(fitting)}")
    return Check(Level.WARNING, "torch", f"{found} fits no Python here. Add a wheel that does, or install its Python.")


def _cache(settings: RunnerSettings) -> Iterator[Check]:
    settings.environments_dir.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=settings.environments_dir).close()
    total, free = DiskUse(settings).total, shutil.disk_usage(settings.cache_dir).free
    manifests = [manifest for slot in slots(settings.environments_dir) if (manifest := slot.manifest)]
    yield Check(Level.OK, "cache", f"{cache_summary(total, settings)}; environments: {len(manifests)}")
    if total > settings.cache_bytes:
        yield Check(Level.WARNING, "cache", "It is over its limit. Run: reprobot env prune")
    elif total + free < settings.cache_bytes:
        mend = "Lower REPROBOT_CACHE_GB, or move REPROBOT_CACHE_DIR."
        yield Check(Level.WARNING, "cache", f"The disk has {size(free)} free and will fill before the limit. {mend}")
    if failed := sum(manifest.warm_up_failure is not None for manifest in manifests):
        mend = "`reprobot env list` says how; after mending it, `reprobot env prune --all` has them built again."
        yield Check(Level.WARNING, "cache", f"The warm-up failed in {failed} of them. {mend}")


def _builds(settings: RunnerSettings, uv: Uv) -> Iterator[Check]:
    try:
        entries = read_entries(settings)
    except RunnerError as error:
        yield Check(Level.FAILED, "builds", str(error))
        return
    if not entries:
        yield Check(Level.OK, "builds", "none registered")
    yield from (_recipe(recipe) for name in TOOLCHAINS if (recipe := recipe_for(name, settings)))
    for entry in entries:
        try:
            offer = registered.offer(entry, uv, fresh=True)
        except RunnerError as error:
            yield Check(Level.FAILED, "builds", str(error))
            continue
        if offer.release:
            yield Check(Level.OK, "builds", describe(offer.release))
        if offer.problem:
            mend = "Check its entry in REPROBOT_BUILDS_FILE, and what fills that source."
            yield Check(Level.WARNING, "builds", f"The nightly of {entry.toolchain}: {offer.problem}. {mend}")


def _recipe(recipe: Recipe) -> Check:
    about = f"The build command of {recipe.toolchain}"
    if missing := next((path for path in recipe.mounts if not path.is_dir()), None):
        return Check(Level.WARNING, "builds", f"{about} needs {missing}, which is not here. Correct `mounts`.")
    if not shutil.which("ccache", path=SYSTEM_PATH):
        return Check(
            Level.WARNING, "builds", f"{about} will compile all of every commit. Run: sudo apt-get install ccache"
        )
    return Check(Level.OK, "builds", f"commits of {recipe.toolchain} are built, with ccache")


def _versions(pythons: list[Python]) -> str:
    return ", ".join(python.version for python in pythons) or "none"
