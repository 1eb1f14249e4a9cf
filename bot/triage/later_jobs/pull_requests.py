"""Runs an issue's repro on a pull request's base and on its head."""

from bot.fetch.checkout import Checkout
from repro_runners.model import Build, Comparison, Reading, Sighting, Target

from .job_sender import JobSender


def compare(sender: JobSender, checkout: Checkout, issue: int, base: str, head: str) -> Comparison:
    """The base is where the branch left it, so that the two differ by the pull request alone."""
    toolchain, fork = sender.toolchain, checkout.fork_point(base, head)
    unsure = Comparison(issue=issue, result="inconclusive", base=fork or base, head=head)

    def because(reason: str, sighting: Sighting | None = None) -> Comparison:
        return unsure.model_copy(update={"reason": reason, "evidence": sighting.failure if sighting else None})

    if toolchain.repository.python_source is None:
        return because(f"Running a commit of {toolchain.name} would need a native build.")
    old, new = (sender.source_at(checkout, commit) if commit else None for commit in (fork, head))
    if not (fork and old and new):
        return because(f"The repository does not hold the source of {toolchain.name} at both commits.")
    sender.progress("Trying the base")
    before = sender.look_for_symptom(Target(day=checkout.day_of(fork), source=old), confirm=True)
    if before.reading is Reading.ABSENT:
        return because("The base does not show the symptom, so there is nothing for the head to fix.")
    if before.reading is Reading.OTHER:
        return because("The repro cannot be run on the base.", before)
    sender.progress("Trying the head")
    after = sender.look_for_symptom(
        Target(build=Build(package=toolchain.package, version=before.version), source=new), True
    )
    if after.reading is not Reading.ABSENT and after.native_source not in ("", before.native_source):
        return because("The pull request changes native code, which the bot does not build.", after)
    if after.reading is Reading.OTHER and not after.is_the_builds:
        return because("The repro could not be run on the head far enough to tell.", after)
    result = {Reading.ABSENT: "fixed", Reading.SHOWN: "not-fixed", Reading.OTHER: "fails-differently"}[after.reading]
    return unsure.model_copy(update={"result": result, "evidence": after.failure, "release": before.version})
