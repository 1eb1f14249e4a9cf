"""Compares names by their words, so that `FuseTIR` meets `fuse_tir.cc` and `**` meets `int_power`."""

import ast
import re
from collections.abc import Collection, Iterable

from repro_runners.model import Script
from repro_runners.scripts import source
from repro_runners.scripts.kernels import function_names, kernels
from repro_runners.toolchains import Toolchain

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_STEM = 3
_ENOUGH_OF_A_NAME = 0.6


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text) if len(word) > 1]


def is_among(word: str, others: Collection[str]) -> bool:
    """As itself, or with another ending."""
    shorter = (word[:length] for length in range(max(_STEM, len(word) - 3), len(word)))
    return word in others or any(stem in others for stem in shorter)


def words_of_code(script: Script) -> set[str]:
    """Of the names, short strings and operators that it uses. Those that it makes up for itself are left out."""
    nodes = [node for text in script.sources for node in source.nodes(text)]
    own = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    own |= {node.arg for node in nodes if isinstance(node, ast.arg)} | set(function_names(script))
    found: set[str] = set()
    for node in nodes:
        match node:
            case (
                ast.Name(id=text)
                | ast.Attribute(attr=text)
                | ast.keyword(arg=str(text))
                | ast.Constant(value=str(text))
            ):
                found.update(words(text) if text not in own and len(text) < 40 and "assert" not in text else ())
            case ast.operator() | ast.cmpop() | ast.unaryop():
                found.update(words(type(node).__name__))
    return found


def operations(script: Script, toolchain: Toolchain) -> dict[str, str]:
    """What its kernels call, and the strings by which a graph's nodes are named. By their words run together."""
    statements = (statement for kernel in kernels(script, toolchain) for statement in kernel.body)
    calls = (node for statement in statements for node in ast.walk(statement) if isinstance(node, ast.Call))
    strings = (source.literal(node) or "" for text in script.sources for node in source.nodes(text))
    names = {
        *(source.dotted(call.func).rpartition(".")[2] for call in calls),
        *(text for text in strings if text[:1].isupper()),
    }
    return {"".join(words(name)): name for name in sorted(names) if words(name)}


def file_named_like(name: str, files: Iterable[str]) -> str | None:
    """The file's own words must all be in the name, and with its folders' they must make up most of it."""
    wanted, glued = words(name), re.sub(r"[\W_]", "", name).lower()
    scores = {}
    for file in files:
        stem = words(file.rpartition("/")[2].partition(".")[0])
        if stem and wanted and all(word in glued for word in stem):
            folders = words(file.rpartition("/")[0])
            covered = sum(word in "".join(stem) or is_among(word, folders) for word in wanted)
            scores[file] = (covered / len(wanted), len("".join(stem)))
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:2]
    is_tied = len(best) == 2 and scores[best[0]] == scores[best[1]]
    return best[0] if best and not is_tied and scores[best[0]][0] >= _ENOUGH_OF_A_NAME else None
