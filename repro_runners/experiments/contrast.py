"""Shows how a control differs from the trial."""

from repro_runners.matching.failures import failure_evidence
from repro_runners.matching.output import SteadyOutput
from repro_runners.model import Evidence, Trial

from .subject import Subject

_LINES = 4


def contrast(subject: Subject, control: Trial, with_it: str, without: str) -> tuple[str, tuple[Evidence, ...]]:
    """The control's result in a few words, and the evidence."""
    cured = subject.run(control)
    if subject.failure:
        printed = cured.steps[-1].shown.splitlines()[-_LINES:]
        passing = (Evidence(title=f"With {without} it passes", text="\n".join(printed)),) if printed else ()
        return "passes", (failure_evidence(subject.failure, f"With {with_it}"), *passing)
    output, shown = SteadyOutput(subject.run.twice(subject.trial), subject.toolchain), subject.baseline
    return "other output", (output_diff(output.only_in(shown, cured), output.only_in(cured, shown), with_it, without),)


def output_diff(ours: list[str], controls: list[str], with_it: str, without: str) -> Evidence:
    lines = [*(f"-{line[:400]}" for line in ours[:_LINES]), *(f"+{line[:400]}" for line in controls[:_LINES])]
    return Evidence(title=f"Output with {with_it} (-) and with {without} (+)", text="\n".join(lines), is_diff=True)
