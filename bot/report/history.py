"""Puts a history into sentences."""

from repro_runners.model import Build, Change, History, Reading, code


def headline(history: History | None, is_quote: bool = False) -> str:
    """What the newest builds say. Quoted output also goes when only its format changes, so that is not called a fix."""
    if history is None:
        return ""
    latest, went = history.latest, history.went
    in_nightly = history.nightly.reading if history.nightly else None
    if latest and latest.reading is Reading.SHOWN:
        nightly = {Reading.SHOWN: ", and in the nightly", Reading.ABSENT: ", but not in the nightly"}
        return f"Still there in {latest.version}, the latest release{nightly.get(in_nightly or Reading.OTHER, '')}."
    parts = []
    if went:
        span = fixed(history)
        parts.append(f"The quoted output is gone {span}." if is_quote else f"Fixed {span}.")
    elif latest and latest.reading is Reading.ABSENT:
        parts.append(f"Not in {latest.version}, the latest release.")
    if in_nightly is Reading.SHOWN:
        parts.append("The nightly shows it.")
    return " ".join(parts)


def fixed(history: History | None) -> str | None:
    """As it follows the word "fixed"; None unless the newest build that was run lacks the symptom."""
    if history is None or history.went is None or (history.latest and history.latest.reading is Reading.SHOWN):
        return None
    went = history.went
    return f"in commit {code(went.commit.id[:8])}" if went.commit and not went.is_exact else _span(went)


def details(history: History | None) -> list[str]:
    if history is None:
        return []
    lines, came, went = [], history.came, history.went
    shown = [mark.version for mark in history.releases if mark.reading is Reading.SHOWN]
    if came:
        lines.append(f"It came {_span(came)}{_commits(came)}")
    elif len(shown) > 1:
        lines.append(f"It goes back at least to {shown[0]}.")
    if went and (went.commit_range or went.remark):
        lines.append(f"It was fixed{_commits(went).removeprefix(',') if went.commit_range else f'. {went.remark}'}")
    lines += [
        f"Between {_name(one.before)} and {_name(one.after)}, the IR first differs after {code(one.first_pass)}."
        for one in (came, went)
        if one and one.first_pass
    ]
    if history.latest and history.latest.reading is Reading.OTHER:
        lines.append(f"On {history.latest.version}, the latest release, the script fails in another way or cannot run.")
    return [*lines, *filter(None, [history.remark])]


def ranges(history: History | None) -> list[tuple[str, Change]]:
    """The changes that could not be narrowed to one commit, each under a title."""
    changes = (("brought", history.came), ("fixed", history.went)) if history else ()
    return [
        (f"Commits that may have {verb} it", change)
        for verb, change in changes
        if change and change.suspects and not change.commit
    ]


def _span(change: Change) -> str:
    if change.is_exact and not change.after.is_commit:
        return f"in {change.after.version}"
    return f"after {_name(change.before)}, by {_name(change.after)}"


def _name(build: Build) -> str:
    return code(build.name) if build.is_commit else build.name


def _commits(change: Change) -> str:
    if commit := change.commit:
        return f", with {code(commit.id[:8])}: {code(commit.subject, 100)}."
    within = (
        f", within {code(change.commit_range)} ({change.commit_count} commit{'' if change.commit_count == 1 else 's'})"
    )
    return f"{within if change.commit_range else ''}. {change.remark}".strip()
