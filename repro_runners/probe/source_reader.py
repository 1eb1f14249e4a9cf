"""Answers questions about an installed compiler's source, without importing it. It is run as a program."""

from __future__ import annotations

import ast
import glob
import json
import linecache
import mmap
import os
import re
import subprocess
import sys
import sysconfig
from typing import Any

from .native_errors import demangle

_PACKAGES = sysconfig.get_path("purelib")


def lines_of(file: str, numbers: list[int]) -> list[dict[str, Any]]:
    """Each line's text, and the dotted name of the function or class that it is in."""
    path = os.path.join(_PACKAGES, file)
    tree = ast.parse("".join(linecache.getlines(path)))
    definitions = [node for node in ast.walk(tree) if isinstance(node, (ast.FunctionDef, ast.ClassDef))]

    def owner(number: int) -> str:
        return ".".join(node.name for node in definitions if _start(node) <= number <= (node.end_lineno or 0))

    return [
        {"file": file, "line": number, "function": owner(number), "source": linecache.getline(path, number).strip()}
        for number in numbers
    ]


def _start(definition: ast.FunctionDef | ast.ClassDef) -> int:
    return min(node.lineno for node in (definition, *definition.decorator_list))


def native_files(libraries: str, pattern: str) -> list[str]:
    """A stripped library still holds the path of each source file that has a check in it."""
    found: set[bytes] = set()
    for path in glob.glob(os.path.join(_PACKAGES, libraries), recursive=True):
        with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            found.update(re.findall(pattern.encode(), content))
    return sorted(name.decode() for name in found)


def symbols_at(frames: list[tuple[str, int]]) -> list[str]:
    """A frame that lies in no symbol gets its library's name. The nearest symbol would be a guess."""
    names = [os.path.basename(library) for library, _ in frames]
    for library in {library for library, _ in frames if library.startswith(_PACKAGES)}:
        for table in ([], ["--dynamic"]):
            listing = ["nm", "--defined-only", "--print-size", "--no-sort", *table, "--", library]
            with subprocess.Popen(listing, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as nm:
                wanted = [(index, offset) for index, (file, offset) in enumerate(frames) if file == library]
                for start, size, _, name in (row for row in map(str.split, nm.stdout or ()) if len(row) == 4):
                    low, length = int(start, 16), int(size, 16)
                    for index in (index for index, offset in wanted if low < offset <= low + length):
                        names[index] = demangle(name.encode())[:300]
    return names


def main() -> None:
    with open(sys.argv[1]) as file:
        asked = json.load(file)
    answer = {
        "lines": [line for name, numbers in asked["lines"].items() for line in lines_of(name, numbers)],
        "native_files": native_files(*asked["native"]) if asked["native"] else [],
        "symbols": symbols_at(asked["frames"]),
    }
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
