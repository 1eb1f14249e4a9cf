"""Reads the operator's TOML file of builds that the package index does not have, and of build commands."""

import datetime
import tomllib
from pathlib import Path
from typing import Annotated, Self
from urllib.parse import urlsplit

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version
from pydantic import (
    AfterValidator,
    Field,
    PositiveInt,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)

from repro_runners.errors import RunnerError
from repro_runners.model import Frozen
from repro_runners.model.base import PackageName
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS


class BadBuild(RunnerError):
    def __init__(self, problem: str) -> None:
        super().__init__(f"REPROBOT_BUILDS_FILE: {problem}")


def _folder(path: Path, info: ValidationInfo) -> Path:
    assert info.context is not None
    settings: RunnerSettings = info.context
    assert settings.builds_file is not None
    path = (settings.builds_file.parent / path.expanduser()).resolve()
    if path.is_relative_to(settings.cache_dir):
        raise ValueError("is inside the cache, where it could be deleted; move it")
    return path


_ExistingFolder = Annotated[Path, AfterValidator(_folder)]


def _known(name: str) -> str:
    if name.lower() not in TOOLCHAINS:
        raise ValueError(f"must be one of {', '.join(sorted(TOOLCHAINS))}")
    return name.lower()


def _requirement(text: str) -> str:
    try:
        if not Requirement(text).url:
            return text
    except InvalidRequirement:
        pass
    raise ValueError('must be a requirement such as "pybind11>=2.13"')


_ToolchainName = Annotated[str, AfterValidator(_known)]


class BuildsFileEntry(Frozen):
    toolchain: _ToolchainName
    package: PackageName | None = None
    wheels: _ExistingFolder | None = None

    @property
    def packages(self) -> tuple[str, ...]:
        return (self.package,) if self.package else TOOLCHAINS[self.toolchain].distribution.packages

    @field_validator("package", mode="before")
    @classmethod
    def _canonical(cls, name: object) -> object:
        return canonicalize_name(name) if isinstance(name, str) else name


class OwnBuild(BuildsFileEntry):
    version: str
    date: datetime.date
    environment: _ExistingFolder | None = None

    @field_validator("version")
    @classmethod
    def _normal(cls, text: str) -> str:
        try:
            return str(Version(text))
        except InvalidVersion:
            raise ValueError('must be a version such as "0.19.0"') from None

    @field_validator("date", mode="before")
    @classmethod
    def _no_timestamp(cls, value: object) -> object:
        if isinstance(value, int | float):
            raise ValueError("must be a day such as 2025-01-24")
        return value

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.wheels is None) == (self.environment is None):
            raise ValueError("needs either `wheels` or `environment`")
        return self


class Nightly(BuildsFileEntry):
    index: str | None = Field(default=None, repr=False)

    @field_validator("index")
    @classmethod
    def _url(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname or len(url.split()) > 1:
            raise ValueError("must be an http or https URL; for a folder, use `wheels`")
        return url

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if (self.wheels is None) == (self.index is None):
            raise ValueError("needs either `wheels` or `index`")
        return self


class Recipe(Frozen):
    """How the operator builds a commit of one toolchain. docs/builds.md has the contract."""

    toolchain: _ToolchainName
    command: str = Field(min_length=1)
    submodules: tuple[str, ...] = ("*",)
    requires: tuple[Annotated[str, AfterValidator(_requirement)], ...] = ()
    mounts: tuple[_ExistingFolder, ...] = ()
    minutes: float = Field(default=60, gt=0, le=90)  # a worker gives up any job after two hours
    disk_mb: PositiveInt = 8192
    memory_mb: PositiveInt = 8192


class _File(Frozen):
    build: tuple[OwnBuild, ...] = ()
    nightly: tuple[Nightly, ...] = ()
    native: tuple[Recipe, ...] = ()

    @model_validator(mode="after")
    def _no_repeats(self) -> Self:
        names = [f"{build.package or build.toolchain} {build.version}" for build in self.build]
        names += [f"the nightly of {nightly.package or nightly.toolchain}" for nightly in self.nightly]
        names += [f"the build command of {recipe.toolchain}" for recipe in self.native]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"{repeated[0]} is registered twice; remove one")
        return self


def read_entries(settings: RunnerSettings) -> list[OwnBuild | Nightly]:
    file = _read(settings)
    return [*file.build, *file.nightly]


def recipe_for(toolchain: str, settings: RunnerSettings) -> Recipe | None:
    return next((recipe for recipe in _read(settings).native if recipe.toolchain == toolchain), None)


def _read(settings: RunnerSettings) -> _File:
    path = settings.builds_file
    if path is None:
        return _File()
    try:
        return _File.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")), context=settings)
    except OSError as error:
        raise BadBuild(f"{path}: {error.strerror}. Correct the setting or unset it.") from error
    except ValidationError as error:
        raise BadBuild(f"{path}: {_first_problem(error)}.") from None  # the cause may quote a password
    except ValueError as error:
        raise BadBuild(f"{path} is not TOML: {error}.") from error


def _first_problem(error: ValidationError) -> str:
    # A misspelt key is also a missing one, and the misspelling says more.
    first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
    place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in first["loc"])
    plainer = {
        "extra_forbidden": "is not a known key",
        "missing": "is missing",
        "tuple_type": f"must be written as [[{place}]]" if len(first["loc"]) == 1 else "must be a list in brackets",
        "string_type": "must be in quotes",
    }
    return ": ".join(filter(None, (place, plainer.get(first["type"], first["msg"].removeprefix("Value error, ")))))
