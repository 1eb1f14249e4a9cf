"""What a compiler lets its users turn on and off."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto


class Role(Enum):
    """What a switch is meant to do, which decides what it may be blamed for."""

    OBSERVES = auto()
    """Only prints. It must not change code."""
    ANNOTATES = auto()
    """Adds line information, and must not change the code around it."""
    DEBUGS = auto()
    """Changes code by design. It can only be blamed for a crash."""
    TUNES = auto()
    """Chooses how to optimise. It can be a workaround, never a cause."""
    CACHES = auto()
    """Belongs to the cache experiments."""


@dataclass(frozen=True)
class Flag:
    """A switch that is an environment variable."""

    role: Role
    on: str = "1"
    in_sweep: bool = True
    """Whether to try it unasked, if it only observes."""
    names_functions: bool = False
    """Its dump of a function has that function's name in it."""
    modifies: bool = False
    """It changes how other dumps are printed, and prints nothing of its own."""
    at_import: bool = False
    """It is read only as the compiler is imported, so it cannot be set in a fork."""
    is_list: bool = False
    """Its value is a list with commas, and each item is a switch."""


@dataclass(frozen=True)
class Keyword:
    """A switch that is a keyword argument in the script."""

    role: Role
    default: str = "False"


@dataclass(frozen=True)
class ForcedSwitch:
    """A switch and a value that an experiment can force on any script."""

    name: str
    value: str
    calls: str | None = None
    """For a keyword argument, a pattern for the functions that take it; None for an environment variable."""
    prelude: str | None = None
    """Code that has the same effect in a script with no such call."""
    position: int | None = None
    """Where a call may give it with no keyword."""

    def __str__(self) -> str:
        return f"{self.name}={self.value}"


@dataclass(frozen=True, kw_only=True)
class Switches:
    flag_prefixes: tuple[str, ...] = ()
    flags: Mapping[str, Flag] = field(default_factory=dict)
    keywords: Mapping[str, Keyword] = field(default_factory=dict)
    instruments_keyword: str = ""
    """The argument that takes a list of pass instruments."""
    instruments: tuple[str, ...] = ()
    """Classes that only observe passes."""
    config_prefix: str | None = None
    """`config.X = 1` in a script sets the flag of this prefix and `X`, and the probe can follow its reads."""
    workarounds: tuple[ForcedSwitch, ...] = ()
    """What a maintainer tries first."""

    def is_modifier(self, variable: str) -> bool:
        return variable in self.flags and self.flags[variable].modifies

    def role_of(self, variable: str) -> Role | None:
        """None for a variable that is not the compiler's."""
        if variable in self.flags:
            return self.flags[variable].role
        return Role.DEBUGS if variable.startswith(self.flag_prefixes) else None
