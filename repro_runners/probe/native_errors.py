"""Recovers the C++ type behind a Python exception, by noting what is thrown."""

from __future__ import annotations

import ctypes
import subprocess
from typing import Callable

from . import native


def watch_throws() -> Callable[[], list[str]]:
    """Call it before the compiler is loaded. The function returned lists the latest types thrown, newest first."""
    try:
        hook = native.load("throw_hook.c")
    except (OSError, subprocess.CalledProcessError):
        return list
    hook.thrown_type.restype = ctypes.c_char_p
    return lambda: [demangle(name) for name in map(hook.thrown_type, range(8)) if name]


def polymorphic_type(address: int) -> str:
    """The dynamic type of the C++ object at `address`, by the Itanium ABI. A wrong address crashes."""

    def pointer_at(place: int) -> int:
        return ctypes.c_void_p.from_address(place).value or 0

    return demangle(ctypes.string_at(pointer_at(pointer_at(pointer_at(address) - 8) + 8)))


def demangle(name: bytes) -> str:
    function = ctypes.CDLL("libstdc++.so.6")["__cxa_demangle"]
    function.restype = ctypes.c_char_p
    return bytes(function(name.lstrip(b"*"), None, None, None) or name).decode(errors="replace")
