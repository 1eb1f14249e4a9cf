"""Finds the CPU build of torch. It is undated and from a source of its own: PyPI has only the huge CUDA builds."""

import os
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import parse_wheel_filename

from ..errors import RunnerError

NAME = "torch"
_INDEX = "https://download.pytorch.org/whl/cpu"


@dataclass(frozen=True)
class Source:
    requirement: str
    variables: dict[str, str]
    """What points uv at it."""


def source(setting: str | None) -> Source:
    """The operator's index or wheel folder; else pip's own folder if it holds such a wheel; else PyTorch's index."""
    if setting and "://" in setting:
        return Source(NAME, {"UV_INDEX": setting})
    for folder in [setting] if setting else os.environ.get("PIP_FIND_LINKS", "").split():
        wheels = Path(folder).glob(f"{NAME}-*.whl" if setting else f"{NAME}-*+cpu-*.whl")
        if versions := [parse_wheel_filename(wheel.name)[1] for wheel in wheels]:
            return Source(f"{NAME}=={max(versions)}", {"UV_FIND_LINKS": str(Path(folder).resolve())})
    if setting:
        raise RunnerError(f"REPROBOT_TORCH_SOURCE: {setting} is no URL, and no folder with a wheel of {NAME}.")
    return Source(NAME, {"UV_INDEX": _INDEX})
