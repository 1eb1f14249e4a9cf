"""All that the bot knows about one compiler, as a few small parts."""

from dataclasses import dataclass, field, replace

from .layers import BackEnd, PassLayer, Tier
from .parts import (
    Caches,
    Distribution,
    Errors,
    InReports,
    Ir,
    Kernels,
    Mending,
    References,
    Repository,
    Runtime,
)
from .source_code import SourceCode
from .switches import Switches


@dataclass(frozen=True, eq=False, kw_only=True)
class Toolchain:
    name: str
    distribution: Distribution
    runtime: Runtime
    in_reports: InReports
    repository: Repository = field(default_factory=Repository)
    mending: Mending = field(default_factory=Mending)
    switches: Switches = field(default_factory=Switches)
    kernels: Kernels = field(default_factory=Kernels)
    ir: Ir = field(default_factory=Ir)
    caches: Caches = field(default_factory=Caches)
    errors: Errors = field(default_factory=Errors)
    references: References = field(default_factory=References)
    layers: tuple[PassLayer, ...] = ()
    """In the order in which they run."""
    tiers: tuple[Tier, ...] = ()
    back_ends: tuple[BackEnd, ...] = ()
    source: SourceCode = field(default_factory=SourceCode)

    @property
    def package(self) -> str:
        return self.distribution.package

    @property
    def module(self) -> str:
        """The name that a script imports."""
        return next(iter(self.runtime.preloadable), self.name)

    def on_gpu(self) -> "Toolchain":
        """With the packages that a real GPU needs."""
        usual = self.distribution
        distribution = replace(
            usual,
            optional={**usual.optional, **usual.on_gpu},
            companions=lambda package, version: (*usual.companions(package, version), *usual.launches_with),
        )
        return replace(self, distribution=distribution)
