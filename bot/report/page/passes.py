"""Which entry of the list of passes a sentence of the findings means. A pass may run many times."""

from repro_runners.model import Dossier, Findings

_MAX_QUOTED_LINES = 20


def blamed(findings: Findings, dossier: Dossier) -> int | None:
    """The run whose diff is the cause's evidence, or that did not finish, or whose output the evidence quotes."""
    cause = next((cause for cause in findings.causes if cause.pass_name), None)
    if cause is None:
        return None
    shown = {(diff.old, diff.new) for diff in dossier.diffs}
    quoted = [line.strip() for item in cause.evidence if item.is_ir for line in item.text.split("\n")]
    quotes = [sum(line in text for line in quoted[:_MAX_QUOTED_LINES]) for text in dossier.texts]

    def rank(position: int) -> tuple[int, ...]:
        run = dossier.passes[position]
        sides = (run.diff.old, run.diff.new) if run.diff else (-1, -1)
        quoting = quotes[sides[1]] if 0 <= sides[1] < len(quotes) else 0
        order = -position if run.is_finished else position
        return sides in shown, not run.is_finished, run.is_changed, quoting, order

    return max((at for at, run in enumerate(dossier.passes) if run.name == cause.pass_name), key=rank, default=None)


def links(dossier: Dossier, blamed: int | None) -> dict[str, str]:
    """From a pass's name to its address in the page. A name that could mean several runs has none."""
    runs: dict[str, dict[int, tuple[bool, bool, bool]]] = {}
    for at, run in enumerate(dossier.passes):
        runs.setdefault(run.name, {})[at] = at == blamed, not run.is_finished, run.is_changed
    found = {}
    for name, ranks in runs.items():
        best = max(ranks.values())
        first, *others = (at for at, rank in ranks.items() if rank == best)
        if not others:
            found[name] = f"pass-{first + 1}"
    return found
