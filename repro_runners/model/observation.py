"""What a trial gave. All of it came out of the sandbox, so it is a stranger's data."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from .base import Frozen

Name = Annotated[str, AfterValidator(lambda text: text[:300])]
CappedText = Annotated[str, AfterValidator(lambda text: text[:20_000])]
Ending = Literal["ok", "error", "signal", "timeout", "limit"]


def short_path(file: str) -> str:
    """From the top of the installed packages, or of the script's folder."""
    return file.rpartition("site-packages/")[2].removeprefix("/work/")


class Frame(Frozen):
    file: Name
    line: int
    function: Name
    source: CappedText = ""

    @property
    def in_script(self) -> bool:
        return self.file.startswith("/work/")

    @property
    def site(self) -> str:
        return f"{short_path(self.file)}:{self.line}"


class Raised(Frozen):
    """An exception."""

    type: Name
    bases: tuple[Name, ...] = ()
    message: CappedText = ""
    frames: tuple[Frame, ...] = ()
    """Outermost first."""
    values: dict[Name, Name] = {}
    """The local variables that the innermost frame's source names."""
    chained: tuple[CappedText, ...] = ()
    origin: tuple[Frame, ...] = ()
    """The frames of the first exception of the chain, if there is a chain."""
    cited: tuple[Frame, ...] = ()
    """Lines of the compiler's own library that were being compiled, and so are in no stack. Innermost first."""
    native_type: Name | None = None

    def __str__(self) -> str:
        return f"{self.type}: {self.message}" if self.message.strip() else self.type


class Stage(Frozen):
    """IR taken where the compiler hands it on anyway."""

    name: Name
    text: str


class PassRun(Frozen):
    name: Name
    function: Name = ""
    """What it is run on, where the compiler says."""
    code: Frame | None = None
    """The function that does its work, where that is in Python and not named like the pass."""
    before: str | None = None
    after: str | None = None
    finished: bool = False
    is_pipeline: bool = False
    is_nested: bool = False
    """It runs inside a pass that is no pipeline, so on other code than the script's: a library routine, say."""
    error: Raised | None = None
    complaint_before: CappedText | None = None
    complaint_after: CappedText | None = None
    """What the verifier held against the IR; None if nothing, or if it was not asked."""


class Executed(Frozen):
    """The lines of one Python function that a run went through."""

    file: Name
    function: Name
    start: int
    lines: tuple[int, ...]


class Operation(Frozen):
    """A primitive operation, run by itself."""

    call: Name
    result: Name
    """Both have the values if those are few, or one element's if that is not finite, and otherwise types."""
    inputs: tuple[int, ...] = ()
    """The earlier operations that made its arguments, by their places among the step's."""
    frame: Frame | None = None
    """The line of the compiler's library, or else of the script, that asks for it."""

    def __str__(self) -> str:
        return f"{self.call} = {self.result}"


class StepResult(Frozen):
    ending: Ending
    detail: Name = ""
    """The exit status, the signal's name or the limit that was reached."""
    seconds: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    stdout: str = ""
    stderr: str = ""
    piped: str | None = None
    """What came out of the step's pipes."""
    error: Raised | None = None
    stack: tuple[Frame, ...] = ()
    """Where Python was at a fatal signal or the time limit, outermost first."""
    native_stack: tuple[tuple[Name, int], ...] = ()
    """The library and offset of each native frame at a fatal signal, innermost first."""
    stages: tuple[Stage, ...] = ()
    passes: tuple[PassRun, ...] = ()
    """In the order they were entered."""
    executed: tuple[Executed, ...] = ()
    """In the order of their first calls."""
    operations: tuple[Operation, ...] = ()
    flag_reads: tuple[Name, ...] = ()
    notes: frozenset[Name] = frozenset()
    written: tuple[Name, ...] = ()
    is_traceless: bool = False
    """It leaves the scratch folders as it found them."""

    @property
    def passed(self) -> bool:
        return self.ending == "ok"

    @property
    def output(self) -> str:
        return "\n".join(part.rstrip("\n") for part in (self.stdout, self.stderr) if part)

    @property
    def shown(self) -> str:
        """What the reporter's terminal would hold."""
        return self.output if self.piped is None else self.piped

    @property
    def skipped_launch(self) -> bool:
        """A kernel was compiled and not run, so its values and prints mean nothing."""
        return "skipped-launch" in self.notes

    @property
    def frames(self) -> tuple[Frame, ...]:
        """Where it failed, however it did."""
        return self.error.frames if self.error else self.stack

    @property
    def statement(self) -> Frame | None:
        """The script's outermost frame at a failure: how far it had come."""
        return next((frame for frame in self.frames if frame.in_script), None)

    @property
    def used_compiler(self) -> bool:
        """Code was generated, or the script gave the compiler other work and did not then leave by `exit`."""
        return bool(self.stages) or ("compiler-used" in self.notes and "called-exit" not in self.notes)


class Observation(Frozen):
    steps: tuple[StepResult, ...]
    """One for each step of the trial."""
