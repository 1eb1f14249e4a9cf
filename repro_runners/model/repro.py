"""What a report asks us to run, and what it says will happen."""

import datetime
from collections.abc import Callable, Iterable
from enum import StrEnum
from typing import Annotated

from pydantic import Field, StringConstraints

from .base import Frozen, PackageName, Sha256, VariableName, VersionText, WorkPath

Argv = Annotated[tuple[str, ...], Field(min_length=1)]
MAX_STEPS = 24
UNSAID_DEVICE = "no device"
MAX_CLAIM_TEXT = 100_000


class Step(Frozen):
    """One command of the reporter's, as an argument list: no shell reads it."""

    argv: Argv
    env: dict[VariableName, str] = {}
    cwd: str = "."
    writes: dict[WorkPath, str] = {}
    """Files saved, or saved again with other text, just before the command."""
    pipes: tuple[Argv, ...] = ()
    merge_stderr: bool = False
    redirect: str | None = None
    quoted: tuple[str, ...] = ()
    """The lines that the report shows as this command's output."""

    @property
    def is_python(self) -> bool:
        return self.argv[0] == "python"

    def setting(self, name: str, value: str | None) -> "Step":
        """With that variable at the end of its others, or without it."""
        others = {other: text for other, text in self.env.items() if other != name}
        return self.model_copy(update={"env": others if value is None else others | {name: value}})


class Script(Frozen):
    """One reading of the report: files, and the commands to run on them."""

    files: dict[WorkPath, str]
    steps: Annotated[tuple[Step, ...], Field(min_length=1, max_length=2 * MAX_STEPS)]
    adaptations: tuple[str, ...] = ()
    repository_folders: tuple[WorkPath, ...] = ()
    """Folders of the project's repository that hold the tests which the steps run."""
    speculative: bool = False
    """An adaptation is a guess, so a failure counts only if the report quotes it."""

    @classmethod
    def of(cls, program: str) -> "Script":
        return cls(files={"good.py": program}, steps=(Step(argv=("python", "good.py")),))

    @property
    def sources(self) -> list[str]:
        """Every version of every Python file."""
        saved = (self.files, *(step.writes for step in self.steps))
        return [text for files in saved for name, text in files.items() if name.endswith(".py")]

    @property
    def longest_source(self) -> str:
        return max(self.sources, key=len, default="")

    @property
    def python_steps(self) -> list[int]:
        return [index for index, step in enumerate(self.steps) if step.is_python]

    def with_steps(self, steps: Iterable[Step]) -> "Script":
        return self.model_copy(update={"steps": tuple(steps)})

    def rewritten(self, edit: Callable[[str], str]) -> "Script":
        """With `edit` applied to every version of every Python file."""

        def edited(files: dict[str, str]) -> dict[str, str]:
            return {name: edit(text) if name.endswith(".py") else text for name, text in files.items()}

        steps = tuple(step.model_copy(update={"writes": edited(step.writes)}) for step in self.steps)
        return self.model_copy(update={"files": edited(self.files), "steps": steps})

    def adapted(self, *changes: str) -> "Script":
        return self.model_copy(update={"adaptations": tuple(dict.fromkeys((*self.adaptations, *changes)))})

    def alone(self, index: int) -> "Script":
        """Step `index` with what prepares it, and none of the other Python steps."""
        steps: list[Step] = []
        pending: dict[str, str] = {}
        for position, step in enumerate(self.steps[: index + 1]):
            pending |= step.writes
            if position == index or not step.is_python:
                steps.append(step.model_copy(update={"writes": pending, "quoted": ()}))
                pending = {}
        return self.with_steps(steps)

    def twice(self) -> "Script":
        """With its last Python step repeated; what the report quotes belongs to the second run."""
        last = self.python_steps[-1]
        first, second = (
            self.steps[last].model_copy(update={"quoted": ()}),
            self.steps[last].model_copy(update={"writes": {}}),
        )
        return self.with_steps((*self.steps[:last], first, second, *self.steps[last + 1 :]))


class Complaint(StrEnum):
    """What the reporter's prose is about. It tells which of the things that a run shows is meant, and shows nothing."""

    FAILS = "fails"
    CRASHES = "crashes"
    HANGS = "hangs"
    WRONG_RESULT = "wrong-result"
    MISSING_OUTPUT = "missing-output"
    CHANGES_CODE = "changes-code"
    SECOND_RUN = "second-run"
    REBUILT = "rebuilt"
    FLAKY = "flaky"
    EMPTY_ERROR = "empty-error"


class QuotedError(Frozen):
    type: str = ""
    """The exception's class without its module; empty for a native check or assertion."""
    message: str = ""


class Claim(Frozen):
    """What the reporter says happens. The verdict is about this."""

    complaints: frozenset[Complaint] = frozenset()
    errors: tuple[QuotedError, ...] = ()
    outputs: tuple[tuple[str, ...], ...] = ()
    """Output or IR that is plainly shown as what happens, and tied to no one step."""
    expected: tuple[str, ...] = ()
    """Lines that are plainly shown as what should happen instead."""
    fragments: tuple[str, ...] = ()
    """Inline code in the prose that is no part of the script, so may be a piece of its output."""
    text: Annotated[str, StringConstraints(max_length=MAX_CLAIM_TEXT)] = ""
    """The whole report but for its scripts' code, in which a run's own lines are looked for. Comments are kept."""


class Attachment(Frozen):
    """A file that travels by hash beside the job. An archive is unpacked in the sandbox."""

    name: WorkPath
    sha256: Sha256


class Repro(Frozen):
    toolchain: str
    scripts: Annotated[tuple[Script, ...], Field(min_length=1, max_length=8)]
    """Likeliest first."""
    claim: Claim = Claim()
    date: datetime.date | None = None
    versions: dict[PackageName, VersionText] = {}
    commit: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{7,40}$")] | None = None
    is_unreleased: bool = False
    """The reporter ran the main branch, a nightly or a build of their own."""
    version_is_demanded: bool = False
    """A command chose the compiler's version, so no other release may stand in for it."""
    python: Annotated[str, StringConstraints(pattern=r"^\d\.\d{1,2}$")] | None = None
    cuda: Annotated[str, StringConstraints(pattern=r"^\d{1,2}(\.\d{1,2})?$")] | None = None
    """Never set. Stored repros have it."""
    architecture: Annotated[int, Field(ge=30, le=200)] | None = None
    """The GPU's compute capability, 90 for sm_90."""
    platform: str | None = None
    """The system or processor that the reporter ran on, if runners lack it; or UNSAID_DEVICE."""
    switches: dict[VariableName, str] = {}
    """Flags that the prose names and no step sets."""
    attachments: tuple[Attachment, ...] = ()
    remarks: tuple[str, ...] = ()
    """What the reader of the comment should know about how the report was read."""
