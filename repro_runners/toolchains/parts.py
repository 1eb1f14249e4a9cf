"""The parts of a toolchain, other than its switches. An experiment is skipped while its data is missing."""

import datetime
from collections.abc import Callable, Mapping, Set
from dataclasses import dataclass, field

from packaging.version import Version

from .drivers import Definition
from .renames import Renames
from .switches import ForcedSwitch

NEVER = "(?!)"
"""A pattern that matches nothing."""


@dataclass(frozen=True, kw_only=True)
class Distribution:
    """How its releases are installed."""

    package: str
    families: tuple[str, ...] = ()
    """The packages that its releases come in, where there is not just the one."""
    oldest: Version = Version("0")  # noqa: RUF009
    """Earlier releases are placeholders, or lack the seams that the probe needs."""
    companions: Callable[[str, Version], tuple[str, ...]] = lambda package, version: ()
    """Requirements that are always installed with a release. A bare `torch` is the shared CPU build."""
    optional: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The packages to install when the script imports a module."""
    on_gpu: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """What takes the place of `optional`'s entries on a real GPU."""
    launches_with: tuple[str, ...] = ()
    """Requirements that a launch has and compiling has not."""
    ptx_makers: tuple[str, ...] = ()
    """The packages whose PTX is left to the driver to compile."""
    dependencies: tuple[str, ...] = ()
    """The packages whose version a reporter may choose, besides the optional ones."""
    undated: tuple[str, ...] = ()
    """Companions whose wheels may be later than the release, though what they hold is not."""
    in_step: str = ""
    """A dependency that is released with the same numbers, so that a report may give only its version."""
    without_wheel: Callable[[datetime.date, Set[str]], tuple[str, ...]] = lambda day, imports: ()
    """What its source of that day needs, for a script with those imports, where no wheel is there to say."""
    earlier_names: Mapping[str, str] = field(default_factory=dict)
    """What optional packages were called in the days before its first wheel."""
    is_on_index: bool = True
    """If not, a package of its name there is a stranger's."""

    @property
    def packages(self) -> tuple[str, ...]:
        return self.families or (self.package,)

    @property
    def pinnable(self) -> set[str]:
        return {self.package, *self.dependencies, *(name for names in self.optional.values() for name in names)}


@dataclass(frozen=True, kw_only=True)
class Runtime:
    """How it is run in the sandbox."""

    probe: str
    """The module in probe/compilers/."""
    warm_up: str
    """A known-good program that uses the compiler once. It is run as an environment is built."""
    compiles_for_gpu: bool = False
    launch: str = ""
    """A known-good program that runs a kernel and checks its result. It must pass before a GPU is believed."""
    preloadable: tuple[str, ...] = ()
    """The packages that a fork server may import for a script; none if the compiler does not survive a fork."""
    imported_on_use: tuple[str, ...] = ()
    """Slow modules that it imports at its first compile, and which a fork server imports if they exist."""
    read_in_forks: tuple[str, ...] = ()
    """Variables, beside the dump flags, that still act when a fork is started with them."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Set in every trial."""


@dataclass(frozen=True, kw_only=True)
class Repository:
    """Where its source and its tests are."""

    names: tuple[str, ...] = ()
    tag: str = "v{}"
    """A release's tag."""
    revision: str = ""
    """A program that prints the installed build's commit, where releases have no tags."""
    landmarks: tuple[str, ...] = ()
    """Paths, one of which is in every commit of the project's own repository."""
    packages: Mapping[str, str] = field(default_factory=dict)
    """The folders that a wheel is made of, each with its place among the installed packages."""
    libraries: tuple[str, ...] = ()
    """Globs for where a build leaves libraries outside those folders."""
    runs_unbuilt: bool = False
    """A commit's Python is worth running with no native build of its own."""
    no_value_checks: str = ""
    """A pytest plugin that lets the project's tests pass on kernels that never ran."""


@dataclass(frozen=True)
class Successor:
    """A toolchain that runs the same scripts, so that only the rest of a report can tell the two apart."""

    name: str
    since: datetime.date
    beside: Version
    """The first release of the older one's package that it can be installed with."""
    signs: str
    """A pattern for a report that is about it."""


@dataclass(frozen=True, kw_only=True)
class InReports:
    """How reports speak of it."""

    code_signs: str
    """A pattern that marks a script as one for this toolchain."""
    aliases: tuple[str, ...] = ()
    """What reports call it, in lower case."""
    version_shape: str = NEVER
    """How its versions begin, to recognise one that a report gives with no name."""
    printed_ir: str | None = None
    """A pattern that marks Python-like text as the compiler's output."""
    generated_code: str = NEVER
    """A pattern that marks a whole program as one that it has written."""
    machine_heading: str = NEVER
    """A pattern for a heading in its own listing of the reporter's machine."""
    other_device: str = NEVER
    """A pattern for a device that the reporter may have run on, and for which the bot has no build."""
    errors_of_a_device: str | None = None
    """Where the machine chooses the device and a script need not: a pattern for the errors that may depend on it."""
    replay: Callable[[str], dict[str, str] | None] = lambda text: None
    """For a report whose repro is a block of IR: its files, with a `replay.py`."""
    successor: Successor | None = None


@dataclass(frozen=True)
class Substitution:
    pattern: str
    replacement: str
    change: str
    """As a comment lists it."""


@dataclass(frozen=True, kw_only=True)
class Devices:
    """How one CPU stands in for several devices."""

    used_by: str
    """A pattern for the scripts that spread their work."""
    counted_by: str
    """A pattern for those that choose the number themselves."""
    counts: tuple[ForcedSwitch, ...]


@dataclass(frozen=True, kw_only=True)
class Mending:
    """What makes a snippet, or a script for an older release, run."""

    usual_names: Mapping[str, str] = field(default_factory=dict)
    """The import that a snippet leaves out for a name."""
    driver: Callable[[Definition], str | None] = lambda definition: None
    """A line that compiles a kernel or a module; None for other definitions, and for those compiled already."""
    driver_guesses: bool = True
    """Whether that line has to make up arguments."""
    renames: tuple[Renames, ...] = ()
    always: tuple[Substitution, ...] = ()
    """For scripts that the compiler's own tools write."""
    onto_cpu: tuple[Substitution, ...] = ()
    """For a script that asks for a GPU, where there is none."""
    devices: Devices | None = None


@dataclass(frozen=True)
class Output:
    """A kind of print or assert in a kernel."""

    written: str
    """A pattern for the function's name as the script has it; statements are `assert` and `raise`."""
    in_ir: str | None = None
    """A pattern for it in IR, where its message is not kept as text. It may hold `LINE` for its line in the script,
    and `KERNEL` for what the function around it is called."""
    is_assert: bool = False
    kept_by: ForcedSwitch | None = None
    advice: str = ""
    stage: str | None = None
    """The stage that is sure to have it if it is compiled in. By default any may, and none need."""


@dataclass(frozen=True, kw_only=True)
class Kernels:
    """How the code that it compiles is written."""

    decorators: str = "jit"
    outputs: tuple[Output, ...] = ()
    parallel_keywords: tuple[str, ...] = ()
    parallel_loop: str = NEVER
    """A pattern for the name of the function that a parallel loop runs over."""
    is_traced: bool = False
    """A kernel's Python runs once, to record its operations."""
    freezes_globals: bool = False
    """Compiled code keeps the values that its globals had, and nothing checks them again."""


@dataclass(frozen=True, kw_only=True)
class Ir:
    """How its IR is shown and compared."""

    noise: tuple[str, ...] = ()
    """Patterns in IR and output that differ between equal runs."""
    numbered: str = r"[%!#]\d+"
    """Names that a compiler hands out in order, so that one more shifts the rest."""
    show: str = ""
    """Code that prints the final IR when appended to a script."""
    temporaries: str = NEVER
    """A pattern for the names that it makes up, and spells otherwise from one release to the next."""
    kernel: str = NEVER
    """A pattern for the first line of a kernel, where passes make kernels out of a graph's operators."""
    statement: str = NEVER
    """A pattern for where an error quotes the statement that was being compiled, with that as its group."""
    annotations: str = NEVER
    """A pattern for what line information may add to the last stage, or change in it."""
    endings: tuple[str, ...] = ()
    """Of its files of IR, with no dot."""
    equality_check: str = NEVER
    """A pattern for the function with which a script compares two pieces of IR."""


@dataclass(frozen=True, kw_only=True)
class Caches:
    places: str = "the compiler's caches"
    """As a comment names them."""
    files: str = NEVER
    """A pattern for the paths of the compiler's own caches."""
    log_line: str = NEVER
    """A pattern for what it prints about hits and misses."""
    home_variables: tuple[str, ...] = ()
    """Variables that move a cache, though their names do not say so."""
    bypass: ForcedSwitch | None = None
    """Makes it compile again, for a cache whose key is known to leave out the code that is compiled."""
    forgetting: ForcedSwitch | None = None
    """Has each call compiled afresh, where the process would otherwise use an earlier call's code again.

    The probe counts compilations with the notes `compilation-1`, `compilation-2` and so on.
    """
    keeping_all: tuple[ForcedSwitch, ...] = ()
    """Together they lift the thresholds below which an entry is not kept."""


@dataclass(frozen=True, kw_only=True)
class Errors:
    """How to tell whose fault an exception is. The strings are patterns."""

    preamble: str | None = None
    """A first line that many different errors share."""
    native: str = NEVER
    """How a failed check in its native code begins."""
    no_device: str = NEVER
    """Its own words for a missing GPU."""
    own_files: str = NEVER
    """The paths of the compiler's Python files."""
    plumbing: str = NEVER
    """`file:function` of frames that only hand a call on: decorators, the FFI, the script's parser."""
    helpers: str = NEVER
    """`file:function` of frames that serve all of the compiler, so that only their caller bears on a fault."""
    front_end: str = NEVER
    """`file:function` of its importers, its typing and its library routines."""
    rules: str = NEVER
    """`file:function` through which a pass applies one of its rules."""
    pass_entry: str = NEVER
    """`file:function` of the frame through which Python calls a pass."""
    reads_source: bool = False
    """It compiles the script's own Python, so a diagnostic is about that unless it cites other code."""
    cites_other_code: str = NEVER
    """A diagnostic that is about the compiler's library, or about IR that a pass has made."""
    diagnostics: str = NEVER
    """`Type: message` of the errors that are meant for users."""
    checks: str = NEVER
    """How a line begins that rejects something on purpose, by calling a helper and not by `raise`."""
    internal: str = NEVER
    """A fault of the compiler's that is dressed as one of those."""
    printers: str = NEVER
    """The printer's frames, as `file:function` or in a native trace."""


@dataclass(frozen=True)
class Reference:
    """A way to get a script's values without the compiler, or without its optimisations."""

    name: str
    switch: ForcedSwitch
    fits: str = ""
    """A pattern for the scripts that it can run."""
    is_independent: bool = True
    """It shares no code with the compiler, so that agreeing with it rules a wrong result out."""


@dataclass(frozen=True, kw_only=True)
class References:
    """Other ways to run a script, whose values can be set beside the compiled ones."""

    interpreter: ForcedSwitch | None = None
    """Runs the script as plain Python."""
    others: tuple[Reference, ...] = ()
    """For a compiler with no interpreter. The first that fits is used."""
    asks_compiler: str | None = None
    """Where the reference is the library's eager mode, a pattern for the scripts that print other text in it."""
    stepwise: ForcedSwitch | None = None
    """Runs each operation by itself, so that the probe can record its values."""
    same_randomness: str = ""
    """Code with which the compiled script and its reference draw the same random numbers in every run."""
    usual_float: str = "float32"
    """The type of a value whose script names none."""
    simulator: ForcedSwitch | None = None
    """Runs GPU kernels as Python. It lacks features and has faults of its own, so it decides no verdict."""
    one_thread: ForcedSwitch | None = None
