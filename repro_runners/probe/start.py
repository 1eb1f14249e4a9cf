"""Installs the probe's hooks, as the supervisor's variables ask."""

from __future__ import annotations

import importlib
import json
import os
import sys
from typing import Any

from . import coverage, exceptions, hooks, records, stacks


def start() -> None:
    if "REPROBOT_PROBE" not in os.environ:
        return
    settings = json.loads(os.environ["REPROBOT_PROBE"])
    log = records.open_log(settings["records"])
    stacks.open_log(settings["stack"])
    if settings["forensics"]:
        stacks.record_native_stack(log)
    exceptions.install(settings["forensics"])
    hooks.before(sys, "exit", lambda *_: records.note("called-exit"))
    if settings["gpu"]:
        records.note("real-gpu")
    _call("install", settings)
    _watch(settings)


def prepare_forks() -> None:
    """Does once what each fork would do alike."""
    _call("prepare_forks", json.loads(os.environ["REPROBOT_PROBE"]))


def resume() -> None:
    """In a fork of a process that has imported the compiler, with the variables of a trial of its own."""
    settings = json.loads(os.environ["REPROBOT_PROBE"])
    _call("reread_flags", settings)
    _watch(settings)


def _watch(settings: dict[str, Any]) -> None:
    _call("watch", settings)
    if settings["lines_of"]:
        coverage.watch(settings["lines_of"])


def _call(name: str, settings: dict[str, Any]) -> None:
    if settings["module"]:
        compiler = importlib.import_module(f"{__package__}.compilers.{settings['module']}")
        getattr(compiler, name, lambda settings: None)(settings)
