"""A job: one delivery's request, on its way through the lanes."""

from dataclasses import dataclass
from enum import StrEnum

from bot.github import Request, digest_of
from bot.github.repo_config import RepoConfig
from bot.intake import Overrides
from bot.intake.arguments import Extra, IrWanted
from repro_runners.model import Findings, Frozen

from . import State


class Lane(StrEnum):
    """Each has its own threads, so quick work never waits for slow. A job starts in one of the first two."""

    COMMANDS = "commands"
    EVENTS = "events"
    RUNS = "runs"
    LATER = "later"


class Plan(Frozen):
    """What was settled when a job was admitted to a run."""

    asked: bool
    by_maintainer: bool = False
    overrides: Overrides = Overrides()
    toolchain: str | None = None
    verdict_labels: tuple[tuple[str, str], ...] = ()
    history: bool = False
    extras: frozenset[Extra] = frozenset()
    about: int | None = None
    """On a pull request, the issue whose repro is run."""
    is_recheck: bool = False
    ir: IrWanted | None = None
    may_ask: bool = False
    reply_key: str | None = None
    """That of the command which this run answers in its place."""

    def under(self, config: RepoConfig) -> "Plan":
        labels = tuple(config.verdict_labels.items())
        return self.model_copy(
            update={
                "toolchain": config.toolchain,
                "verdict_labels": labels,
                "history": config.history,
                "may_ask": config.ask,
            }
        )


@dataclass(frozen=True)
class Admission:
    """The verdict that a job deserves a run, in place of the jobs that it supersedes."""

    plan: Plan
    supersedes: tuple["StoredJob", ...]
    fingerprint: str | None = None


@dataclass(frozen=True)
class Handover:
    """The run is over, and the job goes on in the lane for what is edited in later."""

    note: str


@dataclass(frozen=True)
class StoredJob:
    id: int
    delivery: str
    request: Request
    lane: Lane
    state: State
    attempts: int
    """How often it has been started in this lane, the present run included."""
    received_at: float
    plan: Plan | None
    findings: Findings | None
    """Kept from an attempt that investigated and could not post."""
    note: str
    """How the last attempt ended, as `outcome: detail`."""

    @property
    def asked(self) -> bool:
        """Whether someone waits for an answer; an edit inherits that from the command it supersedes."""
        return self.plan.asked if self.plan else self.request.asked

    @property
    def reply_key(self) -> str:
        """By the comment and its command, which a workflow's runs have too, and a delivery's id they have not."""
        if self.plan and self.plan.reply_key:
            return self.plan.reply_key
        comment, command = self.request.comment, self.request.command
        words = (
            (command.action, command.reply, command.overrides, sorted(command.extras), command.about, command.ir)
            if command
            else ()
        )
        return digest_of(f"{comment} {words}" if comment else self.delivery)[:16]


class Interrupted(BaseException):
    """Unwinds a job that is no longer wanted; not an Exception, so that nothing on the way takes it for a result."""
