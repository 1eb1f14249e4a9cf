"""The shell commands with which a reader repeats the finding."""

from dataclasses import dataclass

from repro_runners.model import Findings, Kind


@dataclass(frozen=True)
class ByHand:
    text: str
    is_sandboxed: bool = False
    options: str = ""
    """Those of `reprobot run`, for a build that pip cannot install or that needs the stand-in device."""


def by_hand(findings: Findings) -> ByHand:
    first, environment = next(iter(findings.causes), None), findings.environment
    commands = (first and first.commands) or findings.commands
    is_unusual = environment is not None and (environment.device == "compile-only" or bool(environment.build))
    options = findings.run_options if is_unusual else ""
    # Those commands install another version, for which the sandbox has no network.
    if not (options and commands) or (first and first.kind is Kind.BAD_ENVIRONMENT):
        return ByHand(f"{findings.install}\n{commands}", options=options)
    end = "REPRO"
    while end in commands:
        end += "_"
    return ByHand(f"cat > repro.sh <<'{end}'\n{commands}\n{end}\nreprobot run repro.sh {options}", True, options)
