"""Prepares a repro that is a test of the project, with the files of the installed build's own commit."""

import re
from collections.abc import Sequence

from repro_runners.environments import Release
from repro_runners.model import Attachment, Script, SourceTree, Step, Trial, code
from repro_runners.toolchains import Toolchain
from repro_runners.trials.runner import TrialRunner

_PLUGIN = "no_value_checks"


def source_tree(script: Script, toolchain: Toolchain, release: Release, runner: TrialRunner) -> SourceTree | None:
    """What the script needs from the repository; None if the build does not say where it is from."""
    revision = release.commit.id[:40] if release.commit else revision_of(toolchain, str(release.version), runner)
    return SourceTree(revision=revision, folders=script.repository_folders) if revision else None


def revision_of(toolchain: Toolchain, version: str, runner: TrialRunner) -> str | None:
    revision = toolchain.repository.tag.format(version)
    if toolchain.repository.revision:
        asking = Script(
            files={"revision.py": toolchain.repository.revision}, steps=(Step(argv=("python", "revision.py")),)
        )
        revision = runner.run(Trial(script=asking)).steps[0].stdout.strip()
    return as_revision(revision)


def as_revision(text: str) -> str | None:
    return text if re.fullmatch(r"\w[\w.]{0,60}", text, re.ASCII) else None


def is_attached(tree: SourceTree, attachments: Sequence[Attachment]) -> bool:
    return any(attachment.name == tree.attachment_name for attachment in attachments)


def with_tests(script: Script, tree: SourceTree, toolchain: Toolchain, kernels_run: bool) -> Script:
    """Only the tests are unpacked: the package's own source would shadow the installed build."""
    members = (f"*/{folder}" for folder in tree.folders)
    # The stars are for tar, and match nothing yet in an empty folder.
    unpack = Step(argv=("tar", "-xzf", tree.attachment_name, "--strip-components=1", "--wildcards", *members))
    script = script.adapted(f"took {', '.join(map(code, tree.folders))} from the repository at {code(tree.revision)}")
    if kernels_run or not toolchain.repository.no_value_checks:
        return script.with_steps((unpack, *script.steps))
    steps = (
        step.model_copy(update={"argv": (*step.argv, "-p", _PLUGIN)}) if "pytest" in step.argv else step
        for step in script.steps
    )
    script = script.model_copy(update={"files": script.files | {f"{_PLUGIN}.py": toolchain.repository.no_value_checks}})
    return script.with_steps((unpack, *steps)).adapted("turned value checks off, since kernels do not run here")
