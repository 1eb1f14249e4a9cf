"""Installs the probe's hooks, as the supervisor's variables ask."""

from __future__ import annotations

import importlib
import json
import os

from . import exceptions, records, stacks


def start() -> None:
    if "REPROBOT_PROBE" not in os.environ:
        return
    settings = json.loads(os.environ["REPROBOT_PROBE"])
    records.open_log(settings["records"])
    stacks.open_log(settings["stack"])
    exceptions.install(settings["forensics"])
    if settings["module"]:
        importlib.import_module(f"{__package__}.compilers.{settings['module']}").install(settings)
