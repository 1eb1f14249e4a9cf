"""Points a script at the report's attachments, where it names them by a path on the reporter's machine."""

import ast
import re

from repro_runners.model import Script, code

from . import source

_DATA_FILE = re.compile(
    r"(?:/(?!tmp/)|~/|\.\./|[A-Z]:\\)[^\n]{0,300}?([\w.-]{1,80}\.(?:onnx|pkl|npy|npz|pt|pth|json|bin|txt))"
)


def relocate(script: Script) -> Script:
    notes = []

    def edit(text: str) -> str:
        edits = []
        for node in source.nodes(text):
            if isinstance(node, ast.Constant) and (path := _DATA_FILE.fullmatch(source.literal(node) or "")):
                edits.append((node, repr(path[1])))
                notes.append(f"read {code(path[1])} from the attachments, not from {code(path[0])}")
        return source.replace(text, edits)

    return script.rewritten(edit).adapted(*notes)
