"""What a `/repro` command changes about the report."""

from typing import Annotated

from pydantic import StringConstraints

from repro_runners.model import Frozen, Repro, code
from repro_runners.model.base import PackageName, VariableName, VersionText
from repro_runners.toolchains import TOOLCHAINS


class Overrides(Frozen):
    versions: dict[PackageName, VersionText] = {}  # noqa: RUF012
    switches: dict[VariableName, str] = {}  # noqa: RUF012
    gpu: bool = False
    code: str | None = None
    """The comment's fenced blocks, which replace the issue's script."""
    commit: Annotated[str, StringConstraints(pattern=r"^(?:main|master|[0-9a-f]{7,64})$")] | None = None

    def applied_to(self, repro: Repro) -> Repro:
        changes = [f"set {code(f'{name}={value}')}, as the command asked" for name, value in self.switches.items()]
        scripts = tuple(
            script.with_steps(
                step.model_copy(update={"env": step.env | self.switches}) if step.is_python else step
                for step in script.steps
            ).adapted(*changes)
            for script in repro.scripts
        )
        toolchain = TOOLCHAINS[repro.toolchain]
        demanded = toolchain.package in self.versions
        unused = [
            f"{code(f'{name}=={version}')} was not used: it is no part of a {toolchain.name} environment."
            for name, version in self.versions.items()
            if name not in {toolchain.package, *toolchain.distribution.pinnable}
        ]
        # The dependencies that the reporter named go with the reporter's release.
        versions = dict(self.versions) if demanded else repro.versions | self.versions
        changed = {"scripts": scripts, "versions": versions, "remarks": (*repro.remarks, *unused)}
        return repro.model_copy(update=changed | {"version_is_demanded": demanded})
