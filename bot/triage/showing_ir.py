"""Answers `/repro ir`, for the script and on the build that the summary is about."""

from bot.fetch.downloads import Downloader
from bot.intake import Overrides, Refusal, Report
from bot.intake.arguments import IrWanted
from repro_runners.model import Build, Findings, Job, Progress, Target
from repro_runners.toolchains import TOOLCHAINS

from .later_jobs import LaterJobs
from .linked_files import read_with_links


def show_ir(wanted: IrWanted, report: Report, known: Findings | None, jobs: LaterJobs, progress: Progress) -> Findings:
    witness = known.witness if known and report.overrides == Overrides() and jobs.has_files_of(known) else None
    repro = (
        witness.repro
        if witness
        else read_with_links(report, jobs.settings, Downloader(may_postpone=True), jobs.runner, progress)
    )
    if isinstance(repro, Refusal):
        return Findings(verdict=repro.verdict, reason=repro.reason)
    diagnosed = [known.environment.version] if witness and not witness.commit and known and known.environment else []
    package = TOOLCHAINS[repro.toolchain].package
    targets = tuple(Target(build=Build(package=package, version=version)) for version in wanted.between or diagnosed)
    job = Job(
        kind="ir",
        repro=repro,
        gpu="never",
        targets=targets,
        after=wanted.after,
        commit=witness.commit if witness else None,
    )
    return jobs.runner.run(job, progress).findings
