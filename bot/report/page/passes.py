"""Which entry of the list of passes a sentence of the findings means. A pass may run many times."""

from repro_runners.model import Dossier, Findings, PassRecord


def blamed(findings: Findings, dossier: Dossier) -> int | None:
    """The run whose diff is the cause's evidence, or else the likeliest of that name."""
    name = next((cause.pass_name for cause in findings.causes if cause.pass_name), None)
    shown = {(diff.old, diff.new) for diff in dossier.diffs}

    def rank(position: int) -> tuple[bool, tuple[bool, bool, int]]:
        run = dossier.passes[position]
        return run.diff is not None and (run.diff.old, run.diff.new) in shown, _likelihood(run, position)

    return max((at for at, run in enumerate(dossier.passes) if run.name == name), key=rank, default=None)


def links(dossier: Dossier, blamed: int | None) -> dict[str, str]:
    """From a pass's name to its address in the page."""
    passes = dossier.passes
    likeliest_last = sorted(range(len(passes)), key=lambda at: (at == blamed, _likelihood(passes[at], at)))
    return {passes[at].name: f"pass-{at + 1}" for at in likeliest_last}


def _likelihood(run: PassRecord, position: int) -> tuple[bool, bool, int]:
    """The last run that did not finish, or else the first that changed something."""
    return not run.is_finished, run.is_changed, -position if run.is_finished else position
