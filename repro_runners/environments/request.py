"""What an investigation asks of an environment."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from repro_runners.sandbox.gpus import Gpu
from repro_runners.toolchains import Toolchain

from . import cpu_torch
from .cuda_bounds import cuda_bounds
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
    bounds: tuple[str, ...] = ()
    """Limits on versions that the machine sets."""
    build_needs: tuple[str, ...] = ()
    """What the operator's build command requires."""
    is_for_gpu: bool = False
    """Set by `for_gpu`."""

    @property
    def needs_cpu_build(self) -> bool:
        """The release is torch's, and the package index's wheel of it would bring gigabytes of CUDA for nothing."""
        return self.release.package == cpu_torch.NAME and not (self.release.origin or self.is_for_gpu or self.bounds)

    def listed_imports(self, extra_packages: Iterable[str]) -> dict[str, tuple[str, ...]]:
        operators = {name.replace("-", "_"): (name,) for name in extra_packages}
        listed = {**operators, **self.toolchain.distribution.optional}
        return {module: packages for module, packages in listed.items() if module in self.imports}

    def requirements(self, extra_packages: Iterable[str]) -> list[str]:
        """The release itself comes first, if it has a wheel."""
        release, distribution = self.release, self.toolchain.distribution
        imported = {package for packages in self.listed_imports(extra_packages).values() for package in packages}
        if not release.has_wheel:
            imported = {distribution.earlier_names.get(package, package) for package in imported}
        own = (f"{release.package}=={release.version}",)
        return [
            *(own if release.has_wheel else distribution.without_wheel(release.day, self.imports)),
            *distribution.companions(release.package, release.version),
            *self.build_needs,
            *sorted(imported),
        ]

    def for_gpu(self, gpu: Gpu) -> "EnvironmentSpec":
        is_torch = self.toolchain.package == cpu_torch.NAME
        if not (is_torch or self.toolchain.runtime.compiles_for_gpu):
            return self
        distribution = self.toolchain.distribution
        fitted = replace(self, bounds=cuda_bounds(gpu, distribution.ptx_makers), is_for_gpu=True)
        if is_torch or cpu_torch.NAME not in distribution.on_gpu:
            return fitted
        # A CUDA build of torch would bring a compiler release of its own.
        return replace(fitted, pins={self.release.package: str(self.release.version)}, forced=True)
