"""A script may spread its work over several devices, and leave their number to its machine."""

import re

from repro_runners.model import Script, code
from repro_runners.toolchains import Toolchain

from .switching import force_beside


def on_more_devices(script: Script, toolchain: Toolchain) -> list[Script]:
    """Empty for a script that uses one device, or says how many it wants."""
    devices = toolchain.mending.devices
    text = "\n".join(
        [*script.sources, *(f"{name}={value}" for step in script.steps for name, value in step.env.items())]
    )
    if devices is None or not re.search(devices.used_by, text) or re.search(devices.counted_by, text):
        return []
    return [
        force_beside(script, forced, toolchain).adapted(f"set {code(forced)}, since it uses several devices")
        for forced in devices.counts
    ]
