"""Faults of the runner's own machinery, kept apart from anything a script does."""


class RunnerError(Exception):
    """The runner cannot work. The message is one for the operator, and says what to do."""


class SandboxUnavailable(RunnerError):
    pass


class IndexUnreachable(RunnerError):
    """The package index did not answer; trying again later may work."""


def as_one_line(error: RunnerError | OSError) -> str:
    return str(error) if isinstance(error, RunnerError) else f"{error}. Run `reprobot doctor`."
