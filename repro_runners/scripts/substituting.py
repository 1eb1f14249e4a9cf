"""Makes a toolchain's changes to a script's text, and lists each."""

import re
from collections.abc import Iterable
from functools import partial

from repro_runners.model import Script
from repro_runners.toolchains import Substitution


def substituted(script: Script, substitutions: Iterable[Substitution]) -> Script:
    for one in substitutions:
        if (changed := script.rewritten(partial(re.sub, one.pattern, one.replacement))) != script:
            script = changed.adapted(one.change)
    return script
