"""Diagnoses a report in a working tree, in place of any release."""

import os
from pathlib import Path

from bot.fetch.checkout import Checkout
from bot.intake import Report
from repro_runners.model import Findings, Progress, Repro
from repro_runners.settings import RunnerSettings
from repro_runners.toolchains import TOOLCHAINS

from . import pipeline
from .from_source import trees
from .from_source.before_the_edit import with_run_before_the_edit
from .from_source.on_commits import doubting
from .runner import LocalRunner


def triage_in_tree(
    report: Report, folder: str | os.PathLike[str], settings: RunnerSettings, progress: Progress, dumps: bool = False
) -> tuple[Findings, LocalRunner]:
    """With the runner for its later jobs. Which files are the compiler's is known only once the report is read."""
    runner = LocalRunner(settings)

    def in_tree(repro: Repro) -> tuple[Repro, LocalRunner]:
        nonlocal runner
        tree = trees.read_tree(folder, TOOLCHAINS[repro.toolchain])
        runner = LocalRunner(settings, tree)
        return with_run_before_the_edit(repro, tree), runner

    findings = pipeline.triage(
        report, settings, progress, checkout=Checkout(Path(folder)).top, dumps=dumps, in_tree=in_tree
    )
    environment = findings.environment
    if not (runner.tree and environment and environment.composition):
        return findings, runner
    about = TOOLCHAINS[environment.toolchain], environment.version, environment.composition
    findings = findings.model_copy(update={"remarks": (*findings.remarks, " ".join(trees.provenance(*about)))})
    for warning in trees.warnings(runner.tree, *about):
        findings = doubting(findings, warning)
    return findings, runner
