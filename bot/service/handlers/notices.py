"""What the bot says in reply when it has no new findings."""

GAVE_UP = (
    "**This `/repro` could not be finished.** The fault is on the bot's side and says nothing about this report; "
    "its operator will find the cause in the log. Comment `/repro` to try again."
)
GPU_NEEDS_MAINTAINER = (
    "**GPU time needs a maintainer.** Someone with the triage role or above can comment `/repro gpu`. "
    "A plain `/repro` runs without a GPU."
)
CANCELLED = "**The run was cancelled.** Comment `/repro` to start another."
NOTHING_TO_CANCEL = "**There is no run to cancel.**"
NOT_YOURS_TO_CANCEL = "**The run goes on.** Only whoever started it, or a maintainer, can cancel it."
ONLY_ON_PULL_REQUESTS = "**`/repro` takes an issue's number only on a pull request.** Here, a plain `/repro` will do."
REPOSITORY_TOO_LARGE = "**Its commits were not run:** the bot fetches no repository of over 2 GB."


def no_such_issue(number: int) -> str:
    return f"**This `/repro` was not run:** this repository has no issue {number}."


def abandoned(reason: str) -> str:
    return f"**This could not be investigated.** {reason} That is no verdict on it. Comment `/repro` to try again."


def over_quota(limit: str) -> str:
    return f"**This `/repro` was not run:** {limit}. Try again later."
