"""What a compiler lets its users turn on and off."""

import re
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
    separator: str = ""
    """Its value is a list with this between the items, and each item is a switch."""
    items: Mapping[str, "Flag"] = field(default_factory=dict)
    """Patterns for the items that do something else than the variable's role says."""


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
    unwrapping: str | None = None
    """The attribute that gives a kernel's plain function. Under this switch the kernel is that, and lacks it."""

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
    config_call: str | None = None
    """A pattern for the function that sets a flag, given its name in lower case and a value."""
    logging_call: str | None = None
    """A pattern for the function whose keyword arguments each turn a dump on."""
    unknown_role: Role = Role.DEBUGS
    """Of a variable that has one of the prefixes and is not listed."""
    workarounds: tuple[ForcedSwitch, ...] = ()
    """What a maintainer tries first."""

    def flag(self, variable: str, item: str = "") -> Flag | None:
        whole = self.flags.get(variable)
        return next((flag for start, flag in whole.items.items() if re.match(start, item)), whole) if whole else None

    def role_of(self, variable: str, item: str = "") -> Role | None:
        """None for a variable that is not the compiler's."""
        if flag := self.flag(variable, item):
            return flag.role
        return self.unknown_role if variable.startswith(self.flag_prefixes) else None
