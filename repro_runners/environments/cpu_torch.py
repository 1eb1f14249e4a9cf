"""Finds the CPU build of torch. It is undated and from a source of its own: PyPI has only the huge CUDA builds."""

import os
from dataclasses import dataclass
from pathlib import Path

from repro_runners.errors import RunnerError

from .wheel_folder import wheels_in

NAME = "torch"
TIED = ("torchvision", "torchaudio")
"""Packages that work only with the very build of torch that they were made for."""
INDEX = "https://download.pytorch.org/whl/cpu"


@dataclass(frozen=True)
class Source:
    requirement: str
    location: str
    """An index's URL, or a folder."""

    @property
    def variables(self) -> dict[str, str]:
        """What points uv at it."""
        return {"UV_INDEX": self.location} if "://" in self.location else {"UV_FIND_LINKS": self.location}


def source(setting: str | None) -> Source:
    """The operator's index or wheel folder; else pip's own folder if it holds such a wheel; else PyTorch's index."""
    if setting and "://" in setting:
        return Source(NAME, setting)
    for folder in [setting] if setting else os.environ.get("PIP_FIND_LINKS", "").split():
        wheels = (wheel for wheel in wheels_in(Path(folder)) if wheel.package == NAME)
        if versions := [wheel.version for wheel in wheels if setting or wheel.version.local == "cpu"]:
            return Source(f"{NAME}=={max(versions)}", str(Path(folder).resolve()))
    if setting:
        raise RunnerError(f"REPROBOT_TORCH_SOURCE: {setting} is no URL, and no folder with a wheel of {NAME}.")
    return Source(NAME, INDEX)
