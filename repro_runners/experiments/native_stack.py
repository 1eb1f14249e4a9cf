"""Where in native code does a crash happen?"""

import re

from repro_runners.matching.bearing import short_function
from repro_runners.matching.failures import native_functions
from repro_runners.model import Evidence, Reading, Watch
from repro_runners.trials.source_queries import read_source

from .subject import Subject

_SHOWN = 3
_OF_THE_SYSTEM = re.compile(r"lib(?:c|pthread|stdc\+\+|gcc_s|python[\d.]*)[.-]|python[\d.]*$|crash_stack")


def native_stack(subject: Subject) -> list[str]:
    """Innermost first: each frame's symbol, or the name of its library. An exception's message may list them."""
    failure = subject.failure
    if failure is None or failure.ending != "signal":
        return native_functions(failure.error.message) if failure and failure.error else []
    trial = subject.trial.watching(Watch(forensics=True))
    if subject.symptom.check(trial, subject.run) is not Reading.SHOWN:
        return []
    symbols = read_source(subject.runner, frames=subject.run(trial).steps[-1].native_stack).symbols
    return [symbol for symbol in symbols if symbol and not _OF_THE_SYSTEM.match(symbol)]


def own_functions(subject: Subject) -> list[str]:
    """Those of the stack that are the compiler's, other than its helpers."""
    toolchain = subject.toolchain
    names = (
        re.sub(r"<.*>|\(.+", "", symbol.replace("(anonymous namespace)", "anonymous"))
        for symbol in native_stack(subject)
    )
    own = (
        name
        for name in names
        if re.search(toolchain.source.own_symbols, name) and not re.search(toolchain.errors.helpers, name)
    )
    return list(dict.fromkeys(short_function(name).removeprefix("anonymous::") for name in own))


def native_stack_evidence(subject: Subject) -> list[Evidence]:
    names = own_functions(subject)[:_SHOWN]
    title = "The compiler's innermost native functions that have a symbol"
    return [Evidence(title=title, text="\n".join(names))] if names else []
