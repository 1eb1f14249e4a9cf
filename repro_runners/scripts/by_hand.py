"""Writes trials as shell commands, so that a maintainer can repeat them without the bot."""

import re
import shlex
from collections.abc import Mapping

from repro_runners.environments import cpu_torch
from repro_runners.model import Environment, Repro, Script, Step
from repro_runners.toolchains import TOOLCHAINS, Toolchain

_FRESH = 'cd "$(mktemp -d)" && mkdir .home .tmp && export HOME=$PWD/.home TMPDIR=$PWD/.tmp && unset XDG_CACHE_HOME'
# What the supervisor expands too: a home folder, globs and plain variables. Nothing in it can run a command.
_PLAIN_WORD = re.compile(r"[\w@%+=:,./*~$-]+", re.ASCII)


def install_commands(environment: Environment, package: str) -> str:
    """The index has another build under the version of an operator's build or a commit, or none."""
    others = {
        name: version for name, version in environment.packages.items() if name != package or not environment.build
    }
    is_cpu_build = package == cpu_torch.NAME and package in others and environment.device != "gpu"
    installs = _cpu_build_installs(others) if is_cpu_build else [_pins(others)]
    lines = [f"uv venv --python {environment.python.rpartition('.')[0]} && . .venv/bin/activate"]
    lines += [f"uv pip install {arguments}" for arguments in installs if arguments]
    return "\n".join(
        [*lines, *([f"# then install {package} {environment.build.replace('`', '')}"] if environment.build else [])]
    )


def _cpu_build_installs(packages: Mapping[str, str]) -> list[str]:
    """With `--no-deps`, so that none of the others brings the CUDA build. The release decides what is tied to it."""
    tied = [name for name in cpu_torch.TIED if name in packages]
    others = {name: version for name, version in packages.items() if name not in (cpu_torch.NAME, *tied)}
    release = _pins({cpu_torch.NAME: packages[cpu_torch.NAME].partition("+")[0]})
    own = " ".join([release, *tied, "--index-url", cpu_torch.INDEX])
    return [f"--no-deps {_pins(others)}", own] if others else [own]


def _pins(packages: Mapping[str, str]) -> str:
    return " ".join(f"{name}=={version}" for name, version in packages.items())


def run_options(environment: Environment, toolchain: Toolchain, pins: Mapping[str, str], repro: Repro) -> str:
    words = ["--toolchain", toolchain.name] if _shares_its_package(toolchain) or environment.composition else []
    if environment.composition:
        words += ["--commit", environment.commit[:12]] if environment.commit else ["--tree", "."]
    if repro.version_is_demanded or not environment.composition:
        words += ["--with", f"{toolchain.package}=={environment.version}"]
    words += [word for name, version in pins.items() for word in ("--with", f"{name}=={version}")]
    words += ["--python", repro.python] if repro.python else []
    words += ["--arch", str(repro.architecture)] if repro.architecture else []
    return shlex.join(words)


def _shares_its_package(toolchain: Toolchain) -> bool:
    return next(one for one in TOOLCHAINS.values() if one.package == toolchain.package).name != toolchain.name


def commands(scripts: Mapping[str, Script]) -> str:
    """Each script under its label, in a subshell with empty caches."""
    blocks = []
    for label, script in scripts.items():
        lines = [f"( # {' '.join(label.replace('`', '').split())}", _FRESH, *saving(script.files)]
        for step in script.steps:
            lines += [*saving(step.writes), command_line(step)]
        blocks.append("\n".join([*lines, ")"]))
    return "\n".join(blocks)


def command_line(step: Step) -> str:
    line = " ".join([*(f"{name}={_word(value)}" for name, value in step.env.items()), *map(_word, step.argv)])
    line += " 2>&1" if step.merge_stderr and bool(step.pipes) else ""
    line += "".join(f" | {shlex.join(command)}" for command in step.pipes)
    if step.redirect:
        line += f" > {_word(step.redirect)}" + (" 2>&1" if step.merge_stderr and not step.pipes else "")
    return line if step.cwd == "." else f"(cd {_word(step.cwd)} && {line})"


def saving(files: Mapping[str, str]) -> list[str]:
    """The shell lines that write them."""
    lines = []
    for name, text in files.items():
        end = "EOF"
        while end in text:
            end += "_"
        if "/" in name:
            lines.append(f"mkdir -p -- {shlex.quote(name.rpartition('/')[0])}")
        lines += [f"cat > {shlex.quote(name)} <<'{end}'", text.rstrip("\n"), end]
    return lines


def _word(word: str) -> str:
    return word if _PLAIN_WORD.fullmatch(word) else shlex.quote(word)
