"""Follows a reporter's shell, and keeps the commands that matter as steps."""

import posixpath
import re
from collections import ChainMap
from dataclasses import dataclass, field

from repro_runners.model import Step, is_work_path
from repro_runners.toolchains import TOOLCHAINS

from . import ShellCommand, substitute

_FILE_TOOLS = ("mkdir", "cp", "mv", "rm", "touch", "sed", "unzip", "tar", "cat", "ls", "grep", "diff", "wc", "find")
_FILTERS = ("grep", "egrep", "head", "tail", "wc", "sort", "uniq", "cut", "sed", "awk", "tr", "tee", "cat")
_WRAPPERS = (
    "env", "time", "timeout", "sudo", "uv", "poetry", "gdb", "cuda-gdb", "valgrind", "compute-sanitizer", "ncu", "nsys",
)  # fmt: skip
_NOT_A_REPRO = re.compile(
    r"-m (?:pip|venv|\w+ (?:-s|--sysinfo)$(?<!pytest -s)|torch\.utils\.collect_env)"
    r"|^python (?:-V|--version)|setup\.py|^python$"
)
# These describe the reporter's machine, or would unhook the probe.
_THEIRS = re.compile(
    r"PATH|HOME|LD_\w+|PYTHONHOME|CUDA_(?:HOME|PATH|VISIBLE_DEVICES)|\w+_(?:HOME|LIBRARY_PATH)|REPROBOT_\w+"
)
_KEPT = ("XDG_CACHE_HOME", *(name for known in TOOLCHAINS.values() for name in known.caches.home_variables))


@dataclass
class Shell:
    exported: dict[str, str] = field(default_factory=dict)
    local: dict[str, str] = field(default_factory=dict)
    cwd: str = "."
    folders: set[str] = field(default_factory=lambda: {"."})

    def step(self, command: ShellCommand) -> Step | None:
        known = ChainMap(self.exported, self.local)
        words = _unwrapped([substitute(word, known) for word in command.words])
        env = {name: substitute(value, known) for name, value in command.env.items()}
        if not words:
            (self.exported if env.keys() <= self.exported.keys() else self.local).update(env)
            return None
        if words[0] in ("export", "set", "unset", "cd"):
            self._builtin(words[0], words[1:])
            return None
        if words[0] == "mkdir":
            self.folders |= {path for word in words[1:] if is_work_path(path := self.path(word))}
        is_python = words[0] == "python" and not _NOT_A_REPRO.search(" ".join(words))
        if not is_python and words[0] not in _FILE_TOOLS:
            return None
        env = {name: value for name, value in (self.exported | env).items() if not describes_their_machine(name)}
        pipes = [pipe for pipe in command.pipes if pipe]
        return Step(
            argv=tuple(word if words[0] in ("sed", "grep") else _writable(word) for word in words),
            env={name: _writable(value) for name, value in env.items()} if is_python else {},
            cwd=self.cwd,
            pipes=tuple(tuple(pipe) for pipe in pipes if pipe[0] in _FILTERS),
            merge_stderr=command.merge_stderr,
            redirect=_writable(command.redirect) if command.redirect and command.redirect != "/dev/null" else None,
        )

    def flags(self, prefixes: tuple[str, ...]) -> dict[str, str]:
        """What a script would see if it were run now. A flag on a line of its own is meant to be exported."""
        variables = {name: value for name, value in self.local.items() if name.startswith(prefixes)} | self.exported
        return {name: _writable(value) for name, value in variables.items() if not describes_their_machine(name)}

    def path(self, name: str) -> str:
        return work_path(self.cwd, name)

    def _builtin(self, name: str, arguments: list[str]) -> None:
        for argument in arguments:
            variable, is_set, value = argument.partition("=")
            if name == "cd":
                # A folder that no command made is the one where the reporter keeps the files.
                self.cwd = self.path(argument) if self.path(argument) in self.folders else self.cwd
            elif name == "unset":
                self.exported.pop(variable, None)
            elif re.fullmatch(r"[A-Za-z_]\w{0,99}", variable, re.ASCII) and (is_set or variable in self.local):
                self.exported[variable] = value if is_set else self.local[variable]


def describes_their_machine(variable: str) -> bool:
    return variable not in _KEPT and bool(_THEIRS.fullmatch(variable))


def work_path(cwd: str, name: str) -> str:
    """Where a file of the reporter's lies in the working folder."""
    path = posixpath.normpath(posixpath.join(cwd, name))
    return path if path == "." or (is_work_path(path) and path[0] not in "~$") else posixpath.basename(name)


def _unwrapped(words: list[str]) -> list[str]:
    """Starts at `python`, without the debugger, timer or path in front of it."""
    for index, word in enumerate(words if words and words[0] in _WRAPPERS else words[:1]):
        name = posixpath.basename(word)
        if re.fullmatch(r"i?python[\d.]*", name):
            return ["python", *words[index + 1 :]]
        if name in ("pytest", "py.test"):
            return ["python", "-m", "pytest", *words[index + 1 :]]
        if name.endswith(".py"):
            return ["python", *words[index:]]
    return words


def _writable(word: str) -> str:
    """Moves a path of the reporter's machine to where the sandbox can write."""
    is_theirs = word.startswith("/") and not word.startswith(("/tmp", "/dev/")) and not word.endswith(".py")
    return (
        re.sub(r"^/(?:home/[^/]+|Users/[^/]+|root)(?=/|$)|^(?=/)", lambda home: "~" if home[0] else "/tmp", word)
        if is_theirs
        else word
    )
