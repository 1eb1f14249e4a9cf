"""Builds a commit's native code with the operator's command, in the sandbox, and keeps what that made."""

import contextlib
import hashlib
import json
import os
import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from repro_runners.environments.manifest import Manifest
from repro_runners.environments.own_builds.builds_file import BadBuild, Recipe
from repro_runners.environments.request import EnvironmentSpec
from repro_runners.environments.store import Slot
from repro_runners.files import seals
from repro_runners.files.trees import remove_tree
from repro_runners.model import CommitSource, Evidence, Progress, Script, Step, StepResult, Trial, code
from repro_runners.sandbox import Jail, Limits, Mount
from repro_runners.sandbox.bubblewrap import chown_to_jail_user
from repro_runners.settings import RunnerSettings

from .errors import BuildFailed, NeedsBuild
from .own_steps import probe_step, writable_folder

_SOURCE, _LOG, _KEPT = "/tmp/source", "/work/build.log", "/kept.tar"
_FAILURE = "failure.json"
_FAILURE_SECONDS = 86_400
"""How long a failure is believed: the machine may have been at fault."""
_LOG_BYTES = 16_000
_CPU_WEIGHT = 5
_CCACHE_GB = 5
_RUN = f"unset REPROBOT_PROBE PYTHONPATH; cd {_SOURCE} && exec sh -e /work/command.sh >{_LOG} 2>&1"


@dataclass(frozen=True)
class NativeBuild:
    commit: CommitSource
    recipe: Recipe
    request: EnvironmentSpec
    manifest: Manifest
    jail: Jail
    """The environment of the release that it is built in."""
    settings: RunnerSettings
    progress: Progress

    @contextlib.contextmanager
    def files(self) -> Iterator[Path]:
        """The folder of what the build made. Raises NeedsBuild or BuildFailed."""
        # What a stranger's commit builds is kept for that commit alone. So is a failure: a test may be its cause.
        shared, own = self._slot(None), self._slot(self.commit.id)
        with shared.using(), own.using():
            target = shared if self.commit.is_trusted else own
            if not (seals.is_intact(shared.folder) or _is_settled(own.folder)):
                if not self.commit.whole:  # with no lock, so that a first comment never waits for another job's build
                    raise NeedsBuild(f"Running {self.commit.name} takes a native build.")
                with target.building():
                    if not (seals.is_intact(shared.folder) or _is_settled(own.folder)):
                        self._build_into(target.folder, own.folder)
            built = shared.folder if seals.is_intact(shared.folder) else own.folder
            if (built / _FAILURE).exists():
                log = Evidence.model_validate_json((built / _FAILURE).read_bytes())
                raise BuildFailed(log.title, log)
            yield built / "files"

    def _slot(self, owner: str | None) -> Slot:
        release = self.request.release
        key = [self.commit.native, owner, self.recipe.model_dump(mode="json"), self.manifest.python.version]
        key += [release.package, str(release.version), str(release.day)]
        digest = hashlib.sha256(json.dumps(key).encode()).hexdigest()[:24]
        return Slot(self.settings.environments_dir / f"{release.package}-native-{digest}")

    def _build_into(self, folder: Path, if_failed: Path) -> None:
        self.progress(f"Building {self.commit.name}")
        remove_tree(folder)
        try:
            files, kept, started = writable_folder(folder / "files"), folder / "kept.tar", time.monotonic()
            failure = self._run_command(kept) or self._unpack(kept, files)
            kept.unlink()
            if failure:
                remove_tree(folder)
                remove_tree(folder := if_failed)
                folder.mkdir()
                titled = failure.model_copy(update={"title": f"The build of {self.commit.name} {failure.title}."})
                (folder / _FAILURE).write_text(titled.model_dump_json())
            self.progress(f"The build {'failed' if failure else 'was done'} in {time.monotonic() - started:.0f} s")
            self.manifest.write(folder)
            seals.seal(folder)
        except BaseException:
            remove_tree(folder)
            raise

    def _run_command(self, kept: Path) -> Evidence | None:
        """Its result leaves by one file, which the limit on a file's size bounds as it could not bound a folder."""
        kept.touch()
        chown_to_jail_user(kept)
        python, repository, parts = self.manifest.python, self.request.toolchain.repository, self.commit.whole
        places = {"source": _SOURCE, "packages": dict(repository.packages), "libraries": repository.libraries}
        steps = (
            probe_step(python, "check_out", parts=[part.name for part in parts], **places),
            Step(argv=("sh", "run.sh"), writes={"run.sh": _RUN, "command.sh": self.recipe.command}, env=self._env()),
            Step(argv=("tail", "-c", str(_LOG_BYTES), _LOG)),
            probe_step(python, "collect", kept=_KEPT, **places),
        )
        numbered = tuple(part.model_copy(update={"name": f"part-{index}"}) for index, part in enumerate(parts))
        trial = Trial(script=Script(files={}, steps=steps), attachments=numbered, seconds=60 * self.recipe.minutes)
        mounts = [*self.jail.mounts, *self._mounts(), Mount(kept, _KEPT, writable=True)]
        checked_out, built, log, collected = (
            replace(self.jail, mounts=mounts, limits=self._limits(), probe=None).run(trial).steps
        )
        if not checked_out.passed:
            return _failure("could not unpack its source", checked_out, checked_out.stderr)
        if not built.passed:
            return _failure("failed", built, log.stdout + built.stderr)
        return None if collected.passed else _failure("left nothing to keep", collected, log.stdout + collected.stderr)

    def _unpack(self, kept: Path, files: Path) -> Evidence | None:
        kept.chmod(0o644)
        python = self.manifest.python
        mounts = [*python.mounts, Mount(kept, _KEPT), Mount(files, "/native", writable=True)]
        step = probe_step(python, "archives", archive=_KEPT, into="/native", megabytes=self.recipe.disk_mb)
        jail = Jail(str(python.executable), mounts, self._limits(), backend=self.jail.backend)
        (done,) = jail.run(Trial(script=Script(files={}, steps=(step,)), seconds=600)).steps
        return None if done.passed else _failure("left files that could not be kept", done, done.stderr)

    def _mounts(self) -> list[Mount]:
        if missing := next((path for path in self.recipe.mounts if not path.is_dir()), None):
            raise BadBuild(f"{missing} is not a folder. Correct `mounts`.")
        cache = writable_folder(self.settings.cache_dir / "ccache" / self.recipe.toolchain)
        shared = [Mount(path, str(path)) for path in (Path("/usr/share"), *self.recipe.mounts)]
        return [*shared, Mount(cache, "/ccache", writable=self.commit.is_trusted)]

    def _env(self) -> dict[str, str]:
        return {
            "PATH": "/usr/lib/ccache:/usr/lib64/ccache:$PATH",
            "JOBS": str(len(os.sched_getaffinity(0))),
            "COMMIT": self.commit.id,
            "CCACHE_DIR": "/ccache",
            "CCACHE_TEMPDIR": "/tmp/ccache",
            "CCACHE_MAXSIZE": f"{min(_CCACHE_GB, self.settings.cache_gb / 4):.3f}G",
            "CCACHE_SLOPPINESS": "include_file_ctime,include_file_mtime",  # every file has just been unpacked
            **({} if self.commit.is_trusted else {"CCACHE_READONLY": "1", "CCACHE_NOSTATS": "1"}),
        }

    def _limits(self) -> Limits:
        recipe = self.recipe
        return Limits(
            memory_mb=recipe.memory_mb + recipe.disk_mb,  # scratch folders are held in memory
            disk_mb=recipe.disk_mb,
            processes=4096,
            files=2_000_000,
            cpu_weight=min(_CPU_WEIGHT, self.settings.cpu_weight),
        )


def _is_settled(folder: Path) -> bool:
    with contextlib.suppress(FileNotFoundError):
        if (folder / _FAILURE).stat().st_mtime < time.time() - _FAILURE_SECONDS:
            return False
    return seals.is_intact(folder)


def _failure(what: str, result: StepResult, log: str) -> Evidence:
    how = {"timeout": "it ran out of time", "limit": f"it ran into the limit on {code(result.detail)}"}
    return Evidence(title=f"{what}: {how.get(result.ending, code(result.detail))}", text=log[-_LOG_BYTES:])
