"""What a summary says beside its leading findings: the other runs, and an earlier issue with the same failure."""

from repro_runners.model import Findings, Frozen, Verdict


class Try(Frozen):
    """One run of the issue's present script."""

    job: int
    build: str
    flags: str = ""
    verdict: Verdict
    detail: str = ""
    page_url: str | None = None


class Duplicate(Frozen):
    number: int
    is_open: bool
    findings: Findings


class Beside(Frozen):
    tries: tuple[Try, ...] = ()
    duplicate: Duplicate | None = None
    overview_url: str | None = None
    has_earlier: bool = False
