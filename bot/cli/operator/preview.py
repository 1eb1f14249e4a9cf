"""`reprobot preview`: what the bot would have done about a repository's recent issues. It only ever reads."""

import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from github import UnknownObjectException
from github.Issue import Issue
from github.Repository import Repository

from bot.github.repo_config import CONFIG_PATH, InvalidConfig, RepoConfig, parse_config
from bot.github.without_app import Unreadable, reading
from bot.intake import Report
from bot.report import render_comment
from bot.report.escaping import printable
from bot.triage import admission, posting_policy
from repro_runners.model import Findings


class PreviewError(Exception):
    """The message is one line, and says what to do."""


def preview(
    name: str, limit: int, api_url: str, token: str | None, triage: Callable[[Report], Findings]
) -> Iterator[str]:
    """A piece of text for each issue, newest first, and then the totals."""
    if not re.fullmatch(r"[\w-]+/[\w.-]+", name, re.ASCII):
        raise PreviewError("Name the repository as OWNER/REPO.")
    try:
        with reading(name, api_url, token) as repository:
            config = _config(repository)
            listed = repository.get_issues(state="all", sort="created", direction="desc")
            issues = list(itertools.islice((issue for issue in listed if "/pull/" not in issue.html_url), limit))
    except (Unreadable, InvalidConfig) as error:
        raise PreviewError(printable(str(error))) from None
    comments = 0
    for issue in issues:
        decision, comment = _decide(issue, name, config, triage)
        comments += bool(comment)
        yield printable(f"== {name}#{issue.number} {' '.join(issue.title.split())}\n{decision}\n\n{comment}")
    yield f"It would have commented on {comments} of {len(issues)} issues. Nothing was posted."


def _config(repository: Repository) -> RepoConfig:
    try:
        file = repository.get_contents(CONFIG_PATH)
        return RepoConfig() if isinstance(file, list) else parse_config(file.decoded_content)
    except UnknownObjectException:
        return RepoConfig()


def _decide(issue: Issue, name: str, config: RepoConfig, triage: Callable[[Report], Findings]) -> tuple[str, str]:
    """From the issue as it was opened, without the comments that came later."""
    report = Report(issue.body or "", issue.title, date=issue.created_at.date(), repository=name)
    report = replace(report, toolchain=config.toolchain, may_use_gpu=False)
    if issue.user is not None and issue.user.type == "Bot":
        return "Silent: a bot opened it.", ""
    if not config.wants(label.name for label in issue.labels):
        return "Silent: the label filter leaves it out.", ""
    if not admission.is_worth_running(report):
        return "Silent: it has no code, or is a feature request or about speed.", ""
    findings = triage(report)
    label = config.verdict_labels.get(findings.verdict)
    labelled = f" It would apply the label {label}." if label else ""
    if not posting_policy.is_worth_posting(findings, report):
        return f"Silent: {findings.verdict}, with no measured fact that the issue lacks.{labelled}", ""
    return f"It would post this comment.{labelled}", render_comment(findings)
