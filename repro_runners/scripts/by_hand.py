"""Writes trials as shell commands, so that a maintainer can repeat them without the bot."""

import re
import shlex
from collections.abc import Mapping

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
    pins, series = (
        " ".join(f"{name}=={version}" for name, version in others.items()),
        environment.python.rpartition(".")[0],
    )
    lines = [f"uv venv --python {series} && . .venv/bin/activate", *([f"uv pip install {pins}"] if pins else [])]
    return "\n".join(
        [*lines, *([f"# then install {package} {environment.build.replace('`', '')}"] if environment.build else [])]
    )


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
