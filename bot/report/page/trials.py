"""Puts a trial's runs into words."""

from collections import Counter

from repro_runners.model import Reading, TrialRecord

_READINGS = {Reading.SHOWN: "shows the symptom", Reading.ABSENT: "does not show the symptom"}


def outcome(trial: TrialRecord) -> str:
    """How it ended says little where the symptom is in the IR or the output, so what was made of it comes first."""
    endings = Counter(trial.endings or [step.result for step in trial.steps[-1:]])
    if len(endings) > 1:
        return "; ".join(f"{ending} in {count} of {trial.runs} runs" for ending, count in endings.items())
    reading = _READINGS.get(trial.reading or Reading.OTHER)
    parts = dict.fromkeys(filter(None, [reading, trial.result or next(iter(endings), "")]))
    return "; ".join([*parts, f"{trial.runs} run{'' if trial.runs == 1 else 's'}"])


def about_runs(trial: TrialRecord) -> str:
    if trial.runs == 1:
        return ""
    alike = ", which all ended alike" if len(set(trial.endings)) == 1 else ""
    return f"The output is that of the first of {trial.runs} runs{alike}."
