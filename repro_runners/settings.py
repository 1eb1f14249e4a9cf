"""The operator's settings for a runner, from `REPROBOT_*` variables."""

import os
from pathlib import Path
from typing import Annotated, Literal

import platformdirs
from pydantic import Field, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from .errors import RunnerError
from .model.base import PackageName

Backend = Literal["bubblewrap", "gvisor"]
USUAL_CPU_WEIGHT = 100


class SandboxSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REPROBOT_", env_ignore_empty=True, frozen=True)

    sandbox: Backend = "bubblewrap"


class RunnerSettings(SandboxSettings):
    cache_dir: Path = Field(default_factory=lambda: platformdirs.user_cache_path("reprobot"))
    cache_gb: float = Field(default=30, gt=0, le=1e9)
    builds_file: Path | None = None
    index_url: str = "https://pypi.org/simple"
    torch_source: str | None = None
    conda_channel: str = "https://conda.anaconda.org/conda-forge"
    extra_packages: Annotated[tuple[PackageName, ...], NoDecode] = ()
    parallel_trials: PositiveInt = Field(default_factory=lambda: min(4, len(os.sched_getaffinity(0))))
    fork_server: bool = True
    trial_seconds: PositiveInt = 90
    memory_mb: PositiveInt = 8192
    disk_mb: PositiveInt = 1024
    cpu_weight: int = Field(default=USUAL_CPU_WEIGHT, ge=1, le=USUAL_CPU_WEIGHT)

    @property
    def blobs_dir(self) -> Path:
        return self.cache_dir / "blobs"

    @property
    def environments_dir(self) -> Path:
        return self.cache_dir / "environments"

    @property
    def cache_bytes(self) -> int:
        return round(self.cache_gb * 1e9)

    @field_validator("cache_dir", "builds_file")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        try:
            return path.expanduser().resolve() if path else None
        except RuntimeError as error:  # an unknown user after ~, or a loop of links
            raise ValueError(f"{path}: {error}") from None

    @field_validator("extra_packages", mode="before")
    @classmethod
    def _split(cls, value: object) -> object:
        return value.lower().replace("_", "-").replace(",", " ").split() if isinstance(value, str) else value


def runner_settings() -> RunnerSettings:
    """Raises a RunnerError that names the first variable at fault."""
    try:
        return RunnerSettings()
    except ValidationError as error:
        fault = error.errors()[0]
        raise RunnerError(f"REPROBOT_{str(fault['loc'][0]).upper()}: {fault['msg']}") from None
