from bot.fetch.checkout import Checkout
from bot.intake import Report
from bot.triage.later_jobs import LaterJobs
from bot.triage.pipeline import triage
from bot.triage.runner import LocalRunner
from repro_runners.settings import RunnerSettings


def followed_up(text, *, history=False, reduce=False, repository=None):
    settings = RunnerSettings()
    findings = triage(Report(text), settings)
    assert findings.verdict == "reproduced", findings
    checkout = Checkout(repository.folder) if repository else None
    later_jobs = LaterJobs(settings, LocalRunner(settings))
    return [findings, *later_jobs.extend(findings, print, history=history, reduce=reduce, checkout=checkout)][-1]
