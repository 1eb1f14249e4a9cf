"""The scripts and commands that a reader copies or downloads."""

import base64
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from bot.report.by_hand import by_hand
from repro_runners.model import Findings
from repro_runners.model.dossier import first_files
from repro_runners.scripts.by_hand import saving

_OURS = ("commands.sh", "requirements.txt", "reduced.sh", "test_repro.py")
_SAVE = re.compile(r"cat > (.+) <<'(EOF_*)'")
_PYTHON_FILE = re.compile(r"(?<![\w./-])[\w./-]{1,200}\.py\b")


@dataclass(frozen=True)
class ShownFile:
    name: str
    text: str
    download: str
    """The name that it is saved under. A browser keeps no folder."""
    added: frozenset[int] = frozenset()
    """The lines that the bot put into the reporter's files, from 0."""

    @property
    def url(self) -> str:
        return f"data:application/octet-stream;base64,{base64.b64encode(self.text.encode(errors='replace')).decode()}"


@dataclass(frozen=True)
class Listings:
    scripts: list[ShownFile]
    commands: ShownFile | None
    edited: list[str]
    """The files of which the commands write another version."""
    requirements: ShownFile | None
    reduced: ShownFile | None
    """Commands that write the smallest script and run it. None where its files cannot be told apart."""
    test: ShownFile | None


def witnessed_files(findings: Findings) -> dict[str, str]:
    return first_files(findings.witness.repro.scripts[0]) if findings.witness else {}


def listings(findings: Findings, files: Mapping[str, str]) -> Listings:
    has_commands = bool((findings.causes and findings.causes[0].commands) or findings.commands)
    commands = f"{by_hand(findings).text.strip()}\n" if has_commands else ""
    edited, added = _edits(commands, files)
    packages = findings.environment.packages if findings.environment else {}
    return Listings(
        scripts=[ShownFile(name, files[name], download) for name, download in _downloads(files)],
        commands=_ours("commands.sh", commands, added),
        edited=edited,
        requirements=_ours("requirements.txt", "".join(f"{name}=={version}\n" for name, version in packages.items())),
        reduced=_ours("reduced.sh", _reduced_commands(findings, files)),
        test=_ours("test_repro.py", findings.regression_test.text if findings.regression_test else ""),
    )


def _ours(name: str, text: str, added: frozenset[int] = frozenset()) -> ShownFile | None:
    return ShownFile(name, text, name, added) if text else None


def _downloads(files: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Each file with a name of its own: its base name, unless another has that too."""
    bases, taken = Counter(name.rpartition("/")[2] for name in files), set(_OURS)
    for name in files:
        base = name.rpartition("/")[2]
        download = base if bases[base] == 1 else name.replace("/", "-")
        while download in taken:
            download = f"reported-{download}"
        taken.add(download)
        yield name, download


def _edits(commands: str, files: Mapping[str, str]) -> tuple[list[str], frozenset[int]]:
    """The files that the commands save with other text, and the lines of the commands that are new in them."""
    names = {shlex.quote(name): name for name in files}
    edited: dict[str, None] = {}
    added: set[int] = set()
    lines = enumerate(commands.split("\n"))
    for _, line in lines:
        if not (save := _SAVE.fullmatch(line)):
            continue
        saved = {}
        for number, inner in lines:
            if inner == save[2]:
                break
            saved[number] = inner
        name = names.get(save[1])
        if name and list(saved.values()) != (own := files[name].rstrip("\n").split("\n")):
            edited[name], known = None, {*own, ""}
            added |= {number for number, inner in saved.items() if inner not in known}
    return list(edited), frozenset(added)


def _reduced_commands(findings: Findings, files: Mapping[str, str]) -> str:
    """In a folder of their own, since the reduced files have the names of the full ones."""
    if not (reduced := _reduced_files(findings, files)):
        return ""
    saved = saving({name: text for name, text in files.items() if not name.endswith(".py")} | reduced)
    return "\n".join(["(", 'cd "$(mktemp -d)" || exit', *saved, findings.reduced_command, ")\n"])


def _reduced_files(findings: Findings, files: Mapping[str, str]) -> dict[str, str]:
    """`Findings.reduced` is one file, or several that each follow a comment with their name."""
    if not (findings.reduced and findings.reduced_command):
        return {}
    run = list(dict.fromkeys(_PYTHON_FILE.findall(findings.reduced_command)))
    names = [name for name in files if name.endswith(".py")] or run
    first, *parts = re.split(rf"(?m)^# ({'|'.join(map(re.escape, names))})\n", findings.reduced)
    if len(parts) > 2 and not first:
        split = dict(zip(parts[::2], parts[1::2], strict=True))
        return split if 2 * len(split) == len(parts) else {}  # else a file is saved again between two commands
    candidates = names if len(names) == 1 else [name for name in names if name in run]
    return {candidates[0]: findings.reduced} if len(candidates) == 1 else {}
