"""What the experiments need to know about a compiler."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from packaging.version import Version

from .drivers import Definition
from .renames import Renames

_NOTHING = "(?!)"


class Role(Enum):
    """What a switch is meant to do, which decides what it may be blamed for."""

    OBSERVES = auto()
    """Only prints. It must not change code."""
    ANNOTATES = auto()
    """Adds line information, and must not change the code around it."""
    DEBUGS = auto()
    """Changes code by design. It can only be blamed for a crash."""
    TUNES = auto()
    """Chooses how to optimise. It can be a trigger, never a cause."""
    CACHES = auto()
    """Belongs to the cache experiments."""


@dataclass(frozen=True)
class Flag:
    """An environment variable."""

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
    """A keyword argument in the script."""

    role: Role
    default: str = "False"


@dataclass(frozen=True)
class ForcedSwitch:
    """A setting that an experiment can apply to any script."""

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


@dataclass(frozen=True)
class Output:
    """A kind of print or assert in a kernel."""

    written: str
    """A pattern for the function's name as the script has it; statements are `assert` and `raise`."""
    in_ir: str | None = None
    """A pattern for it in IR, where its message is not kept as text."""
    is_assert: bool = False
    kept_by: ForcedSwitch | None = None
    advice: str = ""


@dataclass(frozen=True)
class PassLog:
    """The compiler's own dump of the IR before each pass, for passes that the probe cannot hook."""

    switch: ForcedSwitch
    header: str
    """A pattern for the line above each dump, with the pass's name as its group."""
    interrupted: str
    """A pattern for the error that means a pass did not finish."""


@dataclass(frozen=True, eq=False)
class Toolchain:
    name: str
    package: str
    probe: str
    """The module in probe/compilers/."""
    code_signs: str
    """A pattern that marks a script as one for this toolchain."""
    aliases: tuple[str, ...]
    """What reports call it, in lower case."""
    repositories: tuple[str, ...]
    version_shape: str
    """How its versions begin, to recognise one that a report gives with no name."""
    warm_up: str
    """A program that uses the compiler once, so that its bytecode gets compiled."""
    companions: Callable[[str, Version], tuple[str, ...]] = lambda package, version: ()
    """Requirements that are always installed with a release. A bare `torch` is the shared CPU build."""
    families: tuple[str, ...] = ()
    """The packages that its releases come in, where there is not just the one."""
    optional: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The packages to install when the script imports a module."""
    on_gpu: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What takes the place of `optional`'s entries on a real GPU."""
    dependencies: tuple[str, ...] = ()
    """The packages whose version a reporter may choose, besides the optional ones."""
    compiles_for_gpu: bool = False
    preloadable: tuple[str, ...] = ()
    """The packages that a fork server may import for a script; none if the compiler does not survive a fork."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Set in every trial."""

    oldest: Version = Version("0")  # noqa: RUF009
    """Earlier releases are placeholders, or lack the seams that the probe needs."""
    usual_names: Mapping[str, str] = field(default_factory=dict)
    """The import that a snippet leaves out for a name."""
    driver: Callable[[Definition], str | None] = lambda definition: None
    """A line that compiles a kernel or a module; None for other definitions, and for those compiled already."""
    driver_guesses: bool = True
    """Whether that line has to make up arguments."""
    renames: tuple[Renames, ...] = ()
    replay: Callable[[str], dict[str, str] | None] = lambda text: None
    """For a report whose repro is a block of IR: its files, with a `replay.py`."""
    tag: str = "v{}"
    """A release's tag in the repository."""
    revision: str = ""
    """A program that prints the installed build's commit, where releases have no tags."""
    landmarks: tuple[str, ...] = ()
    """Paths, one of which is in every commit of the project's own repository."""
    python_source: str | None = None
    """The package's folder at the top of the repository, if a commit of it can run on a release's native parts."""
    no_value_checks: str = ""
    """A pytest plugin that lets the project's tests pass on kernels that never ran."""
    printed_ir: str | None = None
    """A pattern that marks Python-like text as the compiler's output."""
    error_preamble: str | None = None
    """A first line that many different errors share."""

    flag_prefixes: tuple[str, ...] = ()
    flags: Mapping[str, Flag] = field(default_factory=dict)
    options: Mapping[str, Keyword] = field(default_factory=dict)
    instruments_keyword: str = ""
    """The argument that takes a list of pass instruments."""
    instruments: tuple[str, ...] = ()
    """Classes that only observe passes."""
    config_prefix: str | None = None
    """`config.X = 1` in a script sets the flag of this prefix and `X`, and the probe can follow its reads."""

    noise: tuple[str, ...] = ()
    """Patterns in IR and output that differ between equal runs."""
    numbered: str = r"[%!#]\d+"
    """Names that a compiler hands out in order, so that one more shifts the rest."""
    show_ir: str = ""
    """Code that prints the final IR when appended to a script."""
    annotations: str = _NOTHING
    """A pattern for what line information may add to the last stage, or change in it."""

    cache_places: str = "the compiler's caches"
    cache_files: str = _NOTHING
    """A pattern for the paths of the compiler's own caches."""
    kernel_decorators: str = "jit"
    outputs: tuple[Output, ...] = ()

    own_files: str = _NOTHING
    """A pattern for the paths of the compiler's Python files."""
    plumbing: str = _NOTHING
    """A pattern for `file:function` of frames that only hand a call on: decorators, the FFI, the script's parser."""
    pass_entry: str = _NOTHING
    """A pattern for `file:function` of the frame through which Python calls a pass."""
    reads_source: bool = False
    """It compiles the script's own Python, so a diagnostic is about that unless it cites other code."""
    cites_other_code: str = _NOTHING
    """A pattern for a diagnostic that is about the compiler's library, or about IR that a pass has made."""
    diagnostics: str = _NOTHING
    """A pattern for `Type: message` of the errors that are meant for users."""
    internal_errors: str = _NOTHING
    """A pattern for a fault of the compiler's that is dressed as one of those."""
    printers: str = _NOTHING
    """A pattern for the printer's frames, as `file:function` or in a native trace."""
    interpreter: ForcedSwitch | None = None
    simulator: ForcedSwitch | None = None
    """Runs GPU kernels as Python. It lacks features and has faults of its own, so it is no reference."""
    one_thread: ForcedSwitch | None = None
    parallel_options: tuple[str, ...] = ()
    workarounds: tuple[ForcedSwitch, ...] = ()
    pass_log: PassLog | None = None
    skip_pass: str = ""
    """Code that leaves out the pass named `PASS`."""
    show_pass: str = ""
    """Code that names each pass as it starts, and prints the IR around the one named `PASS`."""

    def is_modifier(self, variable: str) -> bool:
        return variable in self.flags and self.flags[variable].modifies

    def role_of(self, variable: str) -> Role | None:
        """None for a variable that is not the compiler's."""
        if variable in self.flags:
            return self.flags[variable].role
        return Role.DEBUGS if variable.startswith(self.flag_prefixes) else None

    @property
    def module(self) -> str:
        """The name that a script imports."""
        return self.preloadable[0] if self.preloadable else self.name

    @property
    def packages(self) -> tuple[str, ...]:
        return self.families or (self.package,)

    @property
    def pinnable(self) -> set[str]:
        return {self.package, *self.dependencies, *(name for names in self.optional.values() for name in names)}
