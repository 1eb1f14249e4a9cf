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
from bot.report import IssueLink, render_comment
from bot.report.escaping import printable
from bot.report.render import render_question
from bot.triage import admission, posting_policy
from repro_runners.model import Findings

from .backlog import Backlog


class PreviewError(Exception):
    """The message is one line, and says what to do."""


def preview(
    name: str,
    limit: int,
    api_url: str,
    token: str | None,
    triage: Callable[[Report], Findings],
    backlog: Backlog | None,
    count: Callable[[int, int], None],
) -> Iterator[str]:
    """A piece of text for each issue, newest first, and then the totals. `count` hears how many of them are done."""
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
    if backlog:
        backlog.write_overview()
    for done, issue in enumerate(issues):
        count(done, len(issues))
        decision, comment = _decide(issue, name, config, triage, backlog)
        comments += bool(comment)
        yield printable(f"== {name}#{issue.number} {' '.join(issue.title.split())}\n{decision}\n\n{comment}")
    yield f"It would have commented on {comments} of {len(issues)} issues. Nothing was posted."


def _config(repository: Repository) -> RepoConfig:
    try:
        file = repository.get_contents(CONFIG_PATH)
        return RepoConfig() if isinstance(file, list) else parse_config(file.decoded_content)
    except UnknownObjectException:
        return RepoConfig()


def _decide(
    issue: Issue, name: str, config: RepoConfig, triage: Callable[[Report], Findings], backlog: Backlog | None
) -> tuple[str, str]:
    """From the issue as it was opened, without the comments that came later."""
    report = Report(issue.body or "", issue.title, date=issue.created_at.date(), repository=name)
    report = replace(report, toolchain=config.toolchain, may_use_gpu=False)
    if issue.user is not None and issue.user.type == "Bot":
        return "Silent: a bot opened it.", ""
    if not config.wants(label.name for label in issue.labels):
        return "Silent: the label filter leaves it out.", ""
    if not admission.is_worth_running(report):
        return "Silent: it has no code, or is a feature request or about speed.", ""
    link = IssueLink(issue.number, issue.title, issue.html_url)
    if (findings := backlog.saved(link, report) if backlog else None) is None:
        findings = triage(report)
        if backlog:
            backlog.save(link, report, findings)
    if backlog:
        backlog.add_row(link, issue.state == "open")
    label = config.verdict_labels.get(findings.verdict)
    labelled = f" It would apply the label {label}." if label else ""
    if not posting_policy.is_worth_posting(findings, report):
        if config.ask and posting_policy.is_worth_asking(findings, report, (label.name for label in issue.labels)):
            return f"It would ask the reporter.{labelled}", render_question(findings)
        return f"Silent: {findings.verdict}, with no measured fact that the issue lacks.{labelled}", ""
    return f"It would post this comment.{labelled}", render_comment(findings)
