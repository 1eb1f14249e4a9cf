"""Runs a trial in a jail of its own and brings back the observation."""

import contextlib
import json
import os
import selectors
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO

from ..blobs import BlobStore
from ..model import Observation, StepResult, Trial
from . import bubblewrap
from .bubblewrap import Limits, Mount
from .gpus import DRIVER_FOLDER, Gpu
from .results import read_step

_PROBE = Mount(Path(__file__).parent.parent / "probe", "/probe/reprobot_probe")
_READY = b"ready"
_GRACE_SECONDS = 15
_MAX_TRIAL_BYTES = 160 << 20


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

    def with_gpu(self, gpu: Gpu) -> "Jail":
        """With that card and no other, and with no stand-in device."""
        variables = {**self.variables, "LD_LIBRARY_PATH": DRIVER_FOLDER}
        return replace(self, mounts=[*self.mounts, *gpu.mounts], variables=variables, has_gpu=True)

    def run(self, trial: Trial) -> Observation:
        supervisor = [self.python, "-I", "-S", f"{_PROBE.target}/supervisor.py"]
        command = bubblewrap.confine(supervisor, [*self.mounts, _PROBE], self.limits)
        steps = len(trial.script.steps)
        with tempfile.TemporaryFile() as plan:
            self._write_plan(trial, plan)
            output, stopped_by = _communicate(command, plan, trial.seconds * steps + _GRACE_SECONDS)
        ready, *lines = output.splitlines() or [b""]
        if ready != _READY:
            raise bubblewrap.unavailable(output[-2000:].decode(errors="replace"))
        # A Python outside /usr is mounted where the host has it, and that path has no place in a comment.
        private = [mount.target for mount in self.mounts if str(mount.source) == mount.target]
        results = [read_step(line, private) for line in lines[:steps]]
        results += [StepResult(ending="limit", detail=stopped_by)] * (steps - len(results))
        return Observation(steps=tuple(results))

    def _write_plan(self, trial: Trial, plan: IO[bytes]) -> None:
        blobs = self.blobs
        attached = [(item.name, blobs.path(item.sha256)) for item in trial.attachments] if blobs else []
        header = {
            "trial": trial.model_dump(mode="json"),
            "python": self.python,
            "probe": self.probe,
            "gpu": self.has_gpu,
            "variables": dict(self.variables),
            "output_bytes": self.limits.output_bytes,
            "record_bytes": self.limits.record_bytes,
            "attachments": [(name, path.stat().st_size) for name, path in attached],
        }
        plan.write(json.dumps(header).encode() + b"\n")
        for _, path in attached:
            with path.open("rb") as blob:
                shutil.copyfileobj(blob, plan)
        plan.seek(0)


def _communicate(command: list[str], stdin: IO[bytes], seconds: float) -> tuple[bytes, str]:
    """The jail's output, and what to call the limit if steps are missing from it."""
    deadline = time.monotonic() + seconds
    output = bytearray()
    with (
        subprocess.Popen(
            command, env={}, stdin=stdin, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
        ) as jail,
        selectors.DefaultSelector() as selector,
    ):
        assert jail.stdout is not None
        selector.register(jail.stdout, selectors.EVENT_READ)
        try:
            while len(output) <= _MAX_TRIAL_BYTES:
                if not selector.select(deadline - time.monotonic()):
                    return bytes(output), "time"
                if not (chunk := os.read(jail.stdout.fileno(), 1 << 20)):
                    return bytes(output), "the sandbox ended early"
                output += chunk
            return bytes(output), "output"
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(jail.pid, signal.SIGKILL)
