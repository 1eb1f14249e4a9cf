"""Decides whether a pull request that says it fixes an issue is run, with nobody asking."""

from bot.github import GitHubAccess, Permission, standing_of
from bot.github.repo_config import InvalidConfig
from bot.service.store.job import Admission, Plan, StoredJob
from bot.service.store.jobs import Store
from bot.service.store.quotas import Quotas


def admit_pull_request(job: StoredJob, github: GitHubAccess, store: Store, quotas: Quotas) -> Admission | str:
    """As if whoever opened it, or pushed to it, had commented `/repro #N` for the first issue that we reproduced."""
    request = job.request
    known = ((number, store.threads.get(request.issue.numbered(number)).findings) for number in request.fixes)
    if (issue := next((number for number, findings in known if findings and findings.witness), None)) is None:
        return "silent: it names no issue that was reproduced"
    with github.conversation(request.issue) as conversation:
        try:
            config = conversation.read_config()
        except InvalidConfig as invalid:
            return f"silent: {invalid.markdown}"
        if not config.automatic:
            return "silent: the repository runs on command only"
        if not conversation.is_open:
            return "silent: the pull request is closed or locked"
        standing = standing_of(request, config, conversation)
    if standing is Permission.BARRED:
        return f"ignored: {request.sender} may not trigger a run"
    by_maintainer = standing is Permission.MAINTAINER
    if limit := quotas.exceeded(request, by_maintainer=by_maintainer):
        return f"refused: {limit}"
    earlier_pushes = tuple(other for other in store.unfinished_before(job) if not other.asked)
    return Admission(Plan(asked=False, by_maintainer=by_maintainer, about=issue).under(config), earlier_pushes)
