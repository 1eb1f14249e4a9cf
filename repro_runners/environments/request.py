"""What an investigation asks of an environment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from repro_runners.toolchains import Toolchain

from .index import Release


@dataclass(frozen=True)
class EnvironmentSpec:
    toolchain: Toolchain
    release: Release
    imports: frozenset[str] = frozenset()
    """Modules that the script imports. Only those on the toolchain's or the operator's list are installed."""
    pins: Mapping[str, str] = field(default_factory=dict)
    """Versions that the reporter names. They hold only for packages that are installed anyway."""
    python: str | None = None
    forced: bool = False
    """Install the pins even where the release says that it does not work with them."""

    def listed_imports(self, extra_packages: Iterable[str]) -> dict[str, tuple[str, ...]]:
        operators = {name.replace("-", "_"): (name,) for name in extra_packages}
        listed = {**operators, **self.toolchain.distribution.optional}
        return {module: packages for module, packages in listed.items() if module in self.imports}

    def requirements(self, extra_packages: Iterable[str]) -> list[str]:
        """The release itself comes first."""
        release = self.release
        imported = {package for packages in self.listed_imports(extra_packages).values() for package in packages}
        return [
            f"{release.package}=={release.version}",
            *self.toolchain.distribution.companions(release.package, release.version),
            *sorted(imported),
        ]

    def for_gpu(self) -> "EnvironmentSpec | None":
        """None if a GPU changes nothing. A CUDA build of torch would bring a compiler release of its own."""
        if self.imports.isdisjoint(self.toolchain.distribution.on_gpu):
            return None
        return replace(self, pins={self.release.package: str(self.release.version)}, forced=True)
