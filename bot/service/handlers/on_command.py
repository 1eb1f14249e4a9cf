"""What the bot does at once about a `/repro`: acknowledge it, then answer it or admit it to a run."""

import logging
from dataclasses import dataclass

from bot.github import Conversation, GitHubAccess, GitHubError, Gone, IssueRef, Permission, RateLimited, standing_of
from bot.github.repo_config import InvalidConfig, RepoConfig
from bot.intake import Overrides
from bot.service.job_loop import log_job
from bot.service.store.job import Admission, Plan, StoredJob
from bot.service.store.jobs import Store
from bot.service.store.quotas import Quotas
from repro_runners.model import Progress

from . import notices


@dataclass(frozen=True)
class OnCommand:
    github: GitHubAccess
    store: Store
    quotas: Quotas

    def handle(self, job: StoredJob, progress: Progress) -> Admission | str:
        request, command = job.request, job.request.command
        assert command is not None
        with self.github.conversation(request.issue) as conversation:
            config, config_fault = _read_config(conversation)
            standing = standing_of(request, config, conversation)
            if standing is Permission.BARRED:
                return f"ignored: {request.sender} may not trigger a run"
            by_maintainer = standing is Permission.MAINTAINER
            self._acknowledge(job)

            def answer(markdown: str, note: str) -> str:
                conversation.reply(job.reply_key, markdown)
                return note

            if command.action in ("help", "mistyped"):
                return answer(command.reply, f"answered: {command.action}")
            if command.action == "cancel":
                return answer(self._cancel(job, by_maintainer), "answered: cancel")
            if config_fault:
                return answer(config_fault, "refused: the config file is invalid")
            if command.overrides.gpu and not by_maintainer:
                return answer(notices.GPU_NEEDS_MAINTAINER, "refused: GPU time needs a maintainer")
            if command.about and (fault := self._fault_of(conversation, request.issue.numbered(command.about))):
                return answer(fault, "refused: there is nothing to compare")
            if limit := self.quotas.exceeded(request, by_maintainer=by_maintainer):
                return answer(notices.over_quota(limit), f"refused: {limit}")

        plan = Plan(
            asked=True,
            by_maintainer=by_maintainer,
            overrides=command.overrides,
            extras=command.extras,
            about=command.about,
            ir=command.ir,
        )
        covered = tuple(other for other in self._stoppable(job, by_maintainer) if _covers(plan, other))
        return Admission(plan.under(config), supersedes=covered)

    def admit_failure(self, job: StoredJob) -> None:
        with self.github.conversation(job.request.issue) as conversation:
            if standing_of(job.request, _read_config(conversation)[0], conversation) is not Permission.BARRED:
                conversation.reply(job.reply_key, notices.GAVE_UP)

    def _fault_of(self, conversation: Conversation, about: IssueRef) -> str | None:
        if not conversation.is_pull_request:
            return notices.ONLY_ON_PULL_REQUESTS
        try:
            with self.github.conversation(about) as other:
                other.check_not_moved()
        except Gone:
            return notices.no_such_issue(about.number)
        return None

    def _acknowledge(self, job: StoredJob) -> None:
        """A reaction that fails is not worth holding up the answer."""
        assert job.request.comment is not None
        try:
            with self.github.conversation(job.request.issue) as conversation:
                conversation.acknowledge(job.request.comment)
        except RateLimited:
            raise
        except GitHubError as error:
            log_job(logging.WARNING, job, f"could not react: {error}")

    def _cancel(self, job: StoredJob, by_maintainer: bool) -> str:
        self.store.cancel(self._stoppable(job, by_maintainer), f"by {job.request.sender}", by=job)
        if self.store.has_cancelled_any(job):  # Perhaps in an earlier attempt, whose notice was lost.
            return notices.CANCELLED
        return notices.NOT_YOURS_TO_CANCEL if self.store.unfinished_before(job) else notices.NOTHING_TO_CANCEL

    def _stoppable(self, job: StoredJob, by_maintainer: bool) -> tuple[StoredJob, ...]:
        """A maintainer may stop any run, the issue's author an unasked one, and everyone their own."""
        request = job.request
        return tuple(
            other
            for other in self.store.unfinished_before(job)
            if by_maintainer or other.request.sender == request.sender or (request.sender_is_author and not other.asked)
        )


def _covers(plan: Plan, other: StoredJob) -> bool:
    """Whether it does all that an unasked job would. Each command is answered, and so each has its own run."""
    theirs = other.plan or Plan(asked=False)
    is_plain = plan.overrides == Overrides(gpu=plan.overrides.gpu) and plan.ir is None
    return not other.asked and is_plain and plan.about == theirs.about and not theirs.is_recheck


def _read_config(conversation: Conversation) -> tuple[RepoConfig, str | None]:
    """For an invalid file, the defaults, which decide who is told, and the message."""
    try:
        return conversation.read_config(), None
    except InvalidConfig as invalid:
        return RepoConfig(), invalid.markdown
