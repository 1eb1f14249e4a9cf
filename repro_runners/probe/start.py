"""Installs the probe's hooks, as the supervisor's variables ask."""

from __future__ import annotations

import faulthandler
import importlib
import json
import os
import signal

from . import exceptions, records


def start() -> None:
    if "REPROBOT_PROBE" not in os.environ:
        return
    settings = json.loads(os.environ["REPROBOT_PROBE"])
    records.open_log(settings["records"])
    stack = os.open(settings["stack"], os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    faulthandler.enable(stack, all_threads=False)
    faulthandler.register(signal.SIGUSR1, stack, all_threads=False)
    exceptions.install()
    if settings["module"]:
        importlib.import_module(f"{__package__}.compilers.{settings['module']}").install(settings)
