"""Builds one of the probe's small C libraries with the system's compiler, and loads it ahead of everything else."""

from __future__ import annotations

import ctypes
import os
import subprocess


def load(source: str, *flags: str, name: str = "") -> ctypes.CDLL:
    """Its symbols take precedence in every library that is loaded later, and `dlopen(name)` finds it."""
    name = name or f"{os.path.basename(source)}.so"
    library, flags = f"/run/probe/{name}", (*flags, f"-Wl,-soname,{name}")
    if not os.path.exists(library):
        path = os.path.join(os.path.dirname(__file__), source)
        subprocess.run(
            ["cc", "-shared", "-fPIC", "-fexceptions", "-w", "-o", library, path, *flags, "-ldl"], check=True
        )
    return ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
