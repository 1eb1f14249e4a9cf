"""Asks whichever verifiers a build of TVM has about a module. It is called in a child process."""

from __future__ import annotations

import importlib
import os
import re
import tempfile
from typing import Any

from .. import exceptions

# From 0.27 the verifier in tirx rejects IR with blocks, and s_tir has its own.
_OF_KERNELS = ("tvm.s_tir.analysis", "tvm.tirx.analysis", "tvm.tir.analysis")
_WARNING = re.compile(r"Warning: (.+)")


def complaint_about(module: Any) -> str | None:
    of_graphs, of_kernels = _first("well_formed", "tvm.relax.analysis"), _first("verify_well_formed", *_OF_KERNELS)
    of_relay = _first("well_formed", "tvm.relay.analysis")
    with tempfile.TemporaryFile() as log:
        os.dup2(log.fileno(), 2)  # older verifiers give their reason as a warning, and return False
        try:
            answers = [of_graphs(module)] if of_graphs else []
            for function in module.functions.values():
                kind = type(function)
                verify = (
                    of_kernels if kind.__name__ == "PrimFunc" else of_relay if ".relay." in kind.__module__ else None
                )
                answers += [verify(function)] if verify else []
        except Exception as error:
            return exceptions.message_of(error)[:1000] or type(error).__name__
        if all(answer is None or answer for answer in answers):
            return None
        log.seek(0)
        warning = _WARNING.search(log.read(100_000).decode(errors="replace"))
    return warning[1][:1000] if warning else "The verifier rejects it, and gives no reason."


def _first(name: str, *modules: str) -> Any:
    for module in modules:
        try:
            return getattr(importlib.import_module(module), name)
        except (ImportError, AttributeError):
            continue
    return None
