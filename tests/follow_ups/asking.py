from bot.checkout import Checkout
from bot.follow_ups import FollowUps
from bot.intake import Report
from bot.runner import LocalRunner
from bot.triage import triage
from repro_runners.settings import RunnerSettings


def followed_up(text, *, history=False, reduce=False, repository=None):
    settings = RunnerSettings()
    findings = triage(Report(text), settings)
    assert findings.verdict == "reproduced", findings
    checkout = Checkout(repository.folder) if repository else None
    follow_ups = FollowUps(settings, LocalRunner(settings))
    return [findings, *follow_ups.extend(findings, print, history=history, reduce=reduce, checkout=checkout)][-1]
