"""A script may spread its work over several devices, and leave their number to its machine."""

import re

from repro_runners.model import Script, code
from repro_runners.toolchains import Toolchain

from .switching import force_beside


def leaves_device_count_open(script: Script, toolchain: Toolchain) -> bool:
    """It uses several devices, and does not say how many it wants."""
    if (devices := toolchain.mending.devices) is None:
        return False
    variables = (f"{name}={value}" for step in script.steps for name, value in step.env.items())
    text = "\n".join([*script.sources, *variables])
    return bool(re.search(devices.used_by, text)) and not re.search(devices.counted_by, text)


def on_more_devices(script: Script, toolchain: Toolchain) -> list[Script]:
    devices = toolchain.mending.devices
    counts = devices.counts if devices and leaves_device_count_open(script, toolchain) else ()
    return [
        force_beside(script, forced, toolchain).adapted(f"set {code(forced)}, since it uses several devices")
        for forced in counts
    ]
