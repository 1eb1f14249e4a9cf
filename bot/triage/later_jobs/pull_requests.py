"""Runs an issue's repro on a pull request's base and on its head."""

from bot.triage.from_source.commit_sources import CommitSources
from bot.triage.from_source.native_changes import native_changes
from repro_runners.model import Build, Comparison, Reading, Sighting

from .job_sender import JobSender


def compare(sender: JobSender, sources: CommitSources, issue: int, base: str, head: str) -> Comparison:
    """The base is where the branch left it, so that the two differ by the pull request alone."""
    toolchain, checkout = sender.toolchain, sources.checkout
    fork = checkout.fork_point(base, head)
    unsure = Comparison(issue=issue, result="inconclusive", base=fork or base, head=head, is_built=bool(sources.recipe))

    def because(reason: str, sighting: Sighting | None = None) -> Comparison:
        return unsure.model_copy(update={"reason": reason, "evidence": sighting.failure if sighting else None})

    if not sources.can_run:
        return because(f"Running a commit of {toolchain.name} would need a native build.")
    old, new = sources.at(fork) if fork else None, sources.at(head, is_proposed=True)
    if not (old and new):
        return because(f"The repository does not hold the source of {toolchain.name} at both commits.")
    if sources.recipe and new.native != old.native and not sources.may_build(new):
        return because("It needs a native build, which only someone with the triage role or above can start.")
    sender.progress("Trying the base")
    before = sender.look_at_commit(old, None, confirm=True)
    if before.reading is Reading.ABSENT:
        return because("The base does not show the symptom, so there is nothing for the head to fix.")
    if before.reading is Reading.OTHER:
        return because("The repro could not be run on the base.", before)
    sender.progress("Trying the head")
    # With the base's day too, which chooses the dependencies where no release does.
    like_base = Build(package=toolchain.package, version=before.version)
    after = sender.look_at_commit(new.model_copy(update={"day": old.day}), like_base, confirm=True)
    is_unbuilt = not sources.recipe and bool(native_changes(checkout, toolchain, old.id, head))
    if after.reading is not Reading.ABSENT and is_unbuilt:
        return because("The pull request changes native code, which the bot does not build.", after)
    if after.reading is Reading.OTHER and not after.is_the_builds:
        return because("The repro could not be run on the head far enough to tell.", after)
    result = {Reading.ABSENT: "fixed", Reading.SHOWN: "not-fixed", Reading.OTHER: "fails-differently"}[after.reading]
    return unsure.model_copy(update={"result": result, "evidence": after.failure, "release": before.version})
