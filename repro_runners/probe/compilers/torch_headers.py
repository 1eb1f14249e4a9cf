"""Spares each trial what Inductor builds before any kernel: precompiled headers, and its tests of vector units.

They hold none of a script's code. They are made in the warm-up, which is the only run that can write to /built.
"""

from __future__ import annotations

import hashlib
import json
import os
from typing import Any, Callable

from .. import hooks, scratch

_FOLDER = "/built/inductor"


def install() -> None:
    hooks.after_import(_keep_headers, "torch._inductor.codecache")
    hooks.after_import(_keep_vector_tests, "torch._inductor.cpu_vec_isa", "torch._inductor.codecache")


def _is_warm_up() -> bool:
    return os.access(os.path.dirname(_FOLDER), os.W_OK)


def _kept(key: list[Any], make: Callable[[], Any]) -> Any:
    path = os.path.join(_FOLDER, hashlib.sha256(repr(key).encode()).hexdigest())
    if os.path.exists(path):
        return json.loads(scratch.read(path))
    made = make()
    if _is_warm_up():
        os.makedirs(_FOLDER, exist_ok=True)
        with open(path, "w") as file:
            json.dump(made, file)
    return made


def _keep_headers(cache: Any) -> None:
    def precompile(original: Any, header: str, command: str, **options: Any) -> Any:
        # For other options, one compile with no such header is quicker than making it.
        return _kept([header, command], lambda: original(header, command, **options) if _is_warm_up() else None)

    if _is_warm_up():
        cache._HEADER_DIR = _FOLDER
    hooks.wrap(cache, "_precompile_header", precompile)


def _keep_vector_tests(module: Any) -> None:
    def test(original: Any, unit: Any, *code: str) -> Any:
        key = [type(unit).__name__, unit.build_arch_flags(), code, os.environ.get("CXX")]
        return _kept(key, lambda: original(unit, *code))

    if (units := getattr(module, "VecISA", None)) and units.__module__ == module.__name__:
        hooks.wrap(units, "check_build" if hasattr(units, "check_build") else "__bool__", test)
