"""Puts the verdict's label on an issue."""

import logging

from bot.github import GitHubAccess, GitHubError, RateLimited
from bot.intake import Overrides
from bot.service.job_loop import log_job
from bot.service.store.job import Plan, StoredJob
from repro_runners.model import Findings


def label(github: GitHubAccess, job: StoredJob, plan: Plan, findings: Findings) -> None:
    labels = dict(plan.verdict_labels)
    # A verdict about another version or other code is not the issue's.
    if not labels or plan.overrides != Overrides(gpu=plan.overrides.gpu):
        return
    try:
        with github.conversation(job.request.issue) as conversation:
            conversation.set_label(labels.get(findings.verdict), instead_of=labels.values())
    except GitHubError as error:
        if isinstance(error, RateLimited) or error.status not in (403, 422):
            raise
        log_job(logging.WARNING, job, f"could not label: {error}")
