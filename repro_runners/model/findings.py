"""What an investigation found. In its sentences, backticks mark code and nothing else is markup."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field, PositiveInt, StringConstraints

from .base import Frozen, Sha256, SourcePath
from .evidence import Evidence
from .from_source import CommitId, Composition
from .history import History, Revision
from .witness import Witness

Verdict = Literal["reproduced", "not-reproduced", "inconclusive", "no-repro"]
Device = Literal["cpu", "compile-only", "gpu"]


class Kind(StrEnum):
    """In the order in which causes are listed."""

    BAD_ENVIRONMENT = "bad-environment"
    STALE_CACHE = "stale-cache"
    OUTPUT_ELIMINATED = "output-eliminated"
    FLAG_CRASHES = "flag-crashes"
    FLAG_CHANGES_IR = "flag-changes-ir"
    FLAG_SILENT = "flag-silent"
    EMPTY_ERROR = "empty-error"
    SCRIPT_ERROR = "script-error"
    PRINTER_FAILURE = "printer-failure"
    PASS_FAILURE = "pass-failure"
    FRONTEND_FAILURE = "frontend-failure"
    BACKEND_FAILURE = "backend-failure"
    WRONG_RESULT = "wrong-result"
    AS_REPORTED = "as-reported"


class Cause(Frozen):
    kind: Kind
    basis: Literal["measured", "inferred"] = "measured"
    summary: str
    switch: str | None = None
    pass_name: str | None = Field(default=None, alias="pass")
    site: str | None = None
    layer: str | None = None
    """The first layer of the compiler with which the symptom shows. Empty if it shows with none."""
    evidence: tuple[Evidence, ...] = ()
    next_step: str = ""
    commands: str = ""
    """Shell commands that show it without the bot, in the environment that `Findings.install` builds."""


class Suspect(Frozen):
    """A file of the compiler's that may hold the fault."""

    file: SourcePath
    """In its repository."""
    name: str | None = None
    why: str
    line: PositiveInt | None = None
    repository: Annotated[str, StringConstraints(pattern=r"^\w[\w-]{0,38}/\w[\w.-]{0,99}$")]
    revision: Revision | None = None
    """The tag or commit of the build that was run."""


class Environment(Frozen):
    toolchain: str
    version: str
    """For a build from source, that of the release whose dependencies it ran with, or 0 if there is none."""
    python: str
    packages: dict[str, str]
    device: Device
    build: str = ""
    """What to call it, if it is no release of the package index."""
    commit: CommitId | None = None
    composition: Composition | None = None

    @property
    def name(self) -> str:
        return self.build or self.version


class Row(Frozen):
    """A line of the comment's table of runs."""

    trial: str
    result: str
    runs: int = 1


class RegressionTest(Frozen):
    """A pytest file, and the releases that it was run on."""

    text: str
    fails_on: str
    passes_on: str | None = None


class Comparison(Frozen):
    """An issue's repro on a pull request's base and head."""

    issue: int
    result: Literal["fixed", "not-fixed", "fails-differently", "inconclusive"]
    reason: str = ""
    base: str = ""
    head: str = ""
    release: str = ""
    """Whose dependencies both ran with, and whose built parts unless `is_built`."""
    is_built: bool = False
    evidence: Evidence | None = None


class Findings(Frozen):
    verdict: Verdict
    reason: str = ""
    """Why this verdict; where nothing could be decided, what is missing."""
    environment: Environment | None = None
    adaptations: tuple[str, ...] = ()
    causes: tuple[Cause, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    """At most three, likeliest first."""
    signature: Annotated[str, StringConstraints(pattern=r"^\d{1,3}:[0-9a-f]{16}$")] | None = None
    """Equal for two reports of one fault. None where nothing tells this fault from others."""
    question: str = ""
    """The one thing from the reporter that would get it further."""
    is_later_release: bool = False
    """The reporter's release is too old to install."""
    touched: tuple[SourcePath, ...] | None = None
    """The files that only the failing run needs, likeliest first. None until suspects have been looked for."""
    evidence: tuple[Evidence, ...] = ()
    """What backs the verdict when no cause does."""
    remarks: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ()
    """Settings that turn the symptom on or off without being its cause."""
    table: tuple[Row, ...] = ()
    install: str = ""
    """Shell commands that build the environment by hand."""
    commands: str = ""
    """Shell commands that repeat the baseline by hand."""
    run_options: str = ""
    """The options with which `reprobot run` opens this build."""
    awaits_build: bool = False
    """A commit is still to be built and run, after which these findings are replaced."""
    build_logs: tuple[Evidence, ...] = ()
    """Of the native builds that failed."""
    history: History | None = None
    reduced: str | None = None
    reduced_command: str = ""
    regression_test: RegressionTest | None = None
    comparison: Comparison | None = None
    runs: int = 0
    witness: Witness | None = None
    dossier: Sha256 | None = None
    """These two are for later jobs and for the page, and no part of the answer."""


def code(text: object, limit: int = 160) -> str:
    """`text` as a code span for a sentence of the findings."""
    line = " ".join(str(text).replace("`", "'").split())
    return f"`{line if len(line) <= limit else line[: limit - 1] + '…'}`"
