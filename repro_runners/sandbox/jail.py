"""Runs a trial in a jail of its own and brings back the observation."""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from repro_runners.errors import SandboxUnavailable
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Observation, StepResult, Trial
from repro_runners.settings import Backend, SandboxSettings

from .allowance import Allowance
from .channel import Channel, Stopped
from .gpus import DRIVER_FOLDER, Gpu
from .launch import launch
from .limits import SCRATCH, Limits, Mount
from .results import read_step

_PROBE = Mount(Path(__file__).parent.parent / "probe", "/probe/reprobot_probe")
_SUPERVISE = "import sys; sys.path.append('/probe'); from reprobot_probe.supervisor import main; main()"
_GRACE_SECONDS = 15
_PATIENCE = 2
"""How many times its own limit a step may spend waiting for a core."""


def check(backend: Backend | None = None) -> None:
    """Raises SandboxUnavailable, with the mend, unless a jail can be started here."""
    with (
        open("/dev/null", "rb") as nothing,
        launch(backend or SandboxSettings().sandbox, ["/usr/bin/echo", "ready"], [], Limits(), nothing) as running,
    ):
        Channel(running, seconds=60).await_ready()


@dataclass(frozen=True)
class Jail:
    """An environment, ready for trials. Results leave by a pipe: no folder of the host is open to a script."""

    python: str
    mounts: Sequence[Mount]
    limits: Limits = field(default_factory=Limits)
    probe: str | None = None
    """The probe module that watches the compiler."""
    variables: Mapping[str, str] = field(default_factory=dict)
    blobs: BlobStore | None = None
    has_gpu: bool = False
    backend: Backend = field(default_factory=lambda: SandboxSettings().sandbox)
    allowance: Allowance = field(default_factory=Allowance, compare=False, repr=False)
    """The runner's memory for those observations of this jail that are still in use."""

    def with_gpu(self, gpu: Gpu) -> "Jail":
        """With that card and no other, and with no stand-in device."""
        if self.backend == "gvisor":
            raise SandboxUnavailable("gVisor's jail takes no GPU. Set REPROBOT_SANDBOX=bubblewrap on a GPU's runner.")
        variables = {**self.variables, "LD_LIBRARY_PATH": DRIVER_FOLDER}
        return replace(self, mounts=[*self.mounts, *gpu.mounts], variables=variables, has_gpu=True)

    def run(self, trial: Trial) -> Observation:
        with tempfile.TemporaryFile() as plan:
            self.write_plan(trial, plan)
            plan.seek(0)
            with self.started(plan, self.seconds_for(trial)) as channel:
                channel.await_ready()
                return self.observe(channel, trial)

    @contextlib.contextmanager
    def started(self, plans: IO[bytes], seconds: float) -> Iterator[Channel]:
        supervisor = [self.python, "-I", "-S", "-c", _SUPERVISE]
        with launch(self.backend, supervisor, [*self.mounts, _PROBE], self.limits, plans) as running:
            yield Channel(running, seconds)

    def seconds_for(self, trial: Trial) -> float:
        return (1 + _PATIENCE) * trial.seconds * len(trial.script.steps) + _GRACE_SECONDS

    def observe(self, channel: Channel, trial: Trial) -> Observation:
        steps = len(trial.script.steps)
        # A Python outside /usr is mounted where the host has it, and that path has no place in a comment.
        private = [mount.target for mount in self.mounts if str(mount.source) == mount.target]
        results: list[StepResult] = []
        try:
            for _ in range(steps):
                with channel.step(self.limits) as report:
                    results.append(read_step(report, private, self.allowance))
        except Stopped as stopped:
            results += [StepResult(ending="limit", detail=str(stopped))] * (steps - len(results))
        return Observation(steps=tuple(results))

    def write_plan(self, trial: Trial, plan: IO[bytes], imports: Sequence[str] = ()) -> None:
        """With `imports`, the jail runs those and becomes a fork server, which then takes any number of plans."""
        blobs = self.blobs
        attached = [(item.name, blobs.path(item.sha256)) for item in trial.attachments] if blobs else []
        header = {
            "trial": trial.model_dump(mode="json"),
            "imports": imports,
            "extra_seconds": _PATIENCE * trial.seconds,
            "python": self.python,
            "probe": self.probe,
            "gpu": self.has_gpu,
            "variables": dict(self.variables),
            "output_bytes": self.limits.output_bytes,
            "record_bytes": self.limits.record_bytes,
            "scratch": SCRATCH,
            "files": self.limits.files,
            "attachments": [(name, path.stat().st_size) for name, path in attached],
        }
        plan.write(json.dumps(header).encode() + b"\n")
        for _, path in attached:
            with path.open("rb") as blob:
                shutil.copyfileobj(blob, plan)
        plan.flush()
