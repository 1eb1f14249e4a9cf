"""Appends what the probe sees to the step's log, at once, so that a crash loses nothing."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from typing import Any

_log: int | None = None
_stored: set[str] = set()
_said: set[tuple[str, str]] = set()


def open_log(path: str, earlier: bytes = b"") -> int:
    global _log
    _log = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.write(_log, earlier)
    return _log


def write(kind: str, **fields: Any) -> None:
    if _log is not None:
        line = json.dumps({"kind": kind, **fields}, ensure_ascii=False) + "\n"
        with contextlib.suppress(OSError):  # a full disk must not become the script's failure
            os.write(_log, line.encode(errors="replace"))


def store(text: str | bytes | None) -> str | None:
    """Writes a text once, and returns the key by which other records name it."""
    if text is None:
        return None
    raw = text if isinstance(text, bytes) else text.encode(errors="replace")
    key = hashlib.blake2b(raw, digest_size=12).hexdigest()
    if key not in _stored:
        _stored.add(key)
        write("text", id=key, text=raw.decode(errors="replace"))
    return key


def stage(name: str, text: str | bytes) -> None:
    write("stage", name=name, ir=store(text))


def note(name: str) -> None:
    _once("note", "name", name)


def flag_read(site: str) -> None:
    _once("read", "site", site)


def _once(kind: str, field: str, value: str) -> None:
    if (kind, value) not in _said:
        _said.add((kind, value))
        write(kind, **{field: value})
