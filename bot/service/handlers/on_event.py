"""Decides whether an issue that was opened, edited, labelled or added to gets a run that nobody asked for."""

from dataclasses import dataclass, replace

from bot.github import GitHubAccess, Request, TextBeforeEdit, digest_of, is_maintainer
from bot.github.repo_config import InvalidConfig, RepoConfig
from bot.intake import Report
from bot.service.store.job import Admission, Plan, StoredJob
from bot.service.store.jobs import Store
from bot.service.store.quotas import Quotas
from bot.triage.admission import fingerprint, is_worth_running
from repro_runners.model import Progress

from .on_pull_request import admit_pull_request


@dataclass(frozen=True)
class OnEvent:
    github: GitHubAccess
    store: Store
    quotas: Quotas

    def handle(self, job: StoredJob, progress: Progress) -> Admission | str:
        request = job.request
        if request.fixes:
            return admit_pull_request(job, self.github, self.store, self.quotas)
        in_flight = tuple(self.store.unfinished_before(job))
        commands = [other for other in in_flight if other.asked and other.plan]
        asking = commands[-1] if commands else None
        command = asking.plan if asking else None
        if command and (not request.edit or command.overrides.code):
            return "silent: a command is being answered"
        known = self.store.threads.get(request.issue).findings
        # Once it is reproduced, code in a comment is likelier a workaround or a patch than another repro.
        if request.addition and known and known.verdict == "reproduced":
            return "silent: it is reproduced already"

        with self.github.conversation(request.issue) as conversation:
            try:
                config = conversation.read_config()
            except InvalidConfig as invalid:
                return f"silent: {invalid.markdown}"
            if not command:
                if not config.automatic:
                    return "silent: the repository runs on command only"
                if not conversation.is_open:
                    return "silent: the issue is closed or locked"
                if not _passes_label_filter(request, config, conversation.labels):
                    return "silent: the labels call for no run"
                if request.addition and not (request.sender_is_author or is_maintainer(request.sender, conversation)):
                    return "silent: the comment is neither the reporter's nor a maintainer's"
            report = replace(conversation.read_report(), toolchain=config.toolchain)
            has_comment = self.store.has_commented(request.issue)
            if has_comment and not command and not conversation.has_our_comment():
                return "silent: our comment was deleted"

        repro = fingerprint(report)
        if request.edit and repro == fingerprint(_before(request.edit, report)):
            return "silent: the edit leaves the repro alone"
        others = tuple(comment for comment in report.comments if digest_of(comment) != request.addition)
        if request.addition and repro == fingerprint(replace(report, comments=others)):
            return "silent: the comment leaves the repro alone"
        if repro and repro == self.store.last_fingerprint(request.issue):
            return "silent: this repro has had its run"
        # Findings about a repro that was edited away must not stay up.
        if not (command or (has_comment and request.edit) or is_worth_running(report)):
            self.store.cancel(in_flight, "the repro was edited away", by=job)
            return "silent: nothing worth running"
        if limit := self.quotas.exceeded(request, by_maintainer=False):
            return f"refused: {limit}"
        # The other commands will read the new text as they start, or have been answered.
        replaced = tuple(other for other in in_flight if other is asking or not other.asked)
        return Admission(_plan_in_place_of(asking).under(config), supersedes=replaced, fingerprint=repro)

    def admit_failure(self, job: StoredJob) -> None:
        """Nobody waits for an answer, so the log is the only place to say it."""


def _passes_label_filter(request: Request, config: RepoConfig, labels: set[str]) -> bool:
    """A new label counts only if the filter wants that one, or every label would start a run."""
    if request.label is not None and (config.wants(()) or not config.wants([request.label])):
        return False
    return config.wants(labels)


def _before(edit: TextBeforeEdit, report: Report) -> Report:
    return replace(
        report,
        title=report.title if edit.title is None else edit.title,
        body=report.body if edit.body is None else edit.body,
    )


def _plan_in_place_of(asking: StoredJob | None) -> Plan:
    """A superseded command is still answered, but a maintainer's GPU is not for code that they have not seen."""
    if asking is None or (command := asking.plan) is None:
        return Plan(asked=False)
    overrides = command.overrides.model_copy(update={"gpu": False})
    return Plan(asked=True, extras=command.extras, overrides=overrides, ir=command.ir, reply_key=asking.reply_key)
