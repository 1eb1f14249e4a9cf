"""Decides which trials may skip the compiler's import by forking, and stops trusting forks that behave differently."""

import ast
import contextlib
import re
import threading
import time
from collections import Counter
from collections.abc import Iterator

from repro_runners.matching.divergence import Differ
from repro_runners.matching.failures import same_failure
from repro_runners.matching.output import untimed
from repro_runners.matching.values import skeleton, unwrapped
from repro_runners.model import Observation, Script, StepResult, Trial
from repro_runners.sandbox import ForkServer, Jail
from repro_runners.scripts import source
from repro_runners.scripts.randomness import draws_numbers, sets_a_seed
from repro_runners.toolchains import Role, Toolchain

_VARIABLE = re.compile(r"[A-Z][A-Z0-9]*_[A-Z0-9_]+")


class Forks:
    """The fork servers of one script in one environment."""

    def __init__(self, jail: Jail, toolchain: Toolchain, script: Script) -> None:
        self._jail, self._toolchain, self._differ = jail, toolchain, Differ(toolchain)
        self._imports = _shared_imports(script, toolchain)
        self._lock = threading.Lock()
        self._idle: list[ForkServer] = []
        self._servers = 0
        self._start_seconds = self._run_seconds = self._queued_seconds = 0.0
        self.is_trusted = bool(self._imports)

    def can_run(self, trial: Trial) -> bool:
        script, toolchain = trial.script, self._toolchain
        steps = [script.steps[index] for index in script.python_steps]
        given = {name for step in steps for name in step.env} - {"MALLOC_PERTURB_", *toolchain.runtime.read_in_forks}
        flags = [toolchain.switches.flags.get(name) for name in given | _variables_named(script)]
        return (
            self.is_trusted
            and not trial.watch.forensics
            and all(flag and flag.role is Role.OBSERVES and not flag.at_import for flag in flags)
            and set(self._imports) <= set(_shared_imports(script, toolchain))
        )

    def take(self, like: Trial, waiting: int) -> ForkServer | None:
        """An idle server, or a new one once trials have queued for as long as it takes to start."""
        with self._lock:
            if self._idle:
                return self._idle.pop()
            self._queued_seconds += waiting * self._run_seconds / max(self._servers, 1)
            if self._servers and not 0 < self._start_seconds < self._queued_seconds:
                return None
            self._servers, self._queued_seconds = self._servers + 1, 0
        started = time.monotonic()
        on_use = map("try: import {}\nexcept ImportError: pass".format, self._toolchain.runtime.imported_on_use)
        server = ForkServer(self._jail, [*self._imports, *on_use], like)
        self._start_seconds = time.monotonic() - started
        return server

    def run(self, server: ForkServer, trial: Trial) -> Observation | None:
        started = time.monotonic()
        observation = server.run(trial) if self.is_trusted else None
        self._run_seconds = time.monotonic() - started
        self.is_trusted &= observation is not None
        return observation

    def give_back(self, server: ForkServer) -> None:
        with self._lock:
            self._idle.append(server)

    def compare(self, trial: Trial, fresh: Observation, forked: Observation) -> None:
        """A symptom that comes and goes makes them differ too, and is then measured afresh."""
        is_random = draws_numbers(trial.script) and not sets_a_seed(trial.script)
        self.is_trusted &= all(self._agree(*pair, is_random) for pair in zip(fresh.steps, forked.steps, strict=True))

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _agree(self, fresh: StepResult, forked: StepResult, is_random: bool) -> bool:
        if len(fresh.written) != len(forked.written) or fresh.notes != forked.notes:
            return False
        if not (fresh.passed and forked.passed):
            return same_failure(fresh, forked)
        is_alike = self._printed(fresh, is_random) == self._printed(forked, is_random)
        return is_alike and not self._differ.unsteady_stages(fresh.stages, forked.stages)

    def _printed(self, result: StepResult, is_random: bool) -> Counter[str]:
        lines = untimed(self._differ.quiet(result.output))
        return Counter(map(skeleton, unwrapped(lines)) if is_random else lines)


@contextlib.contextmanager
def forking(jail: Jail, toolchain: Toolchain, script: Script, is_wanted: bool) -> Iterator[Forks | None]:
    if not is_wanted:
        yield None
        return
    with contextlib.closing(Forks(jail, toolchain, script)) as forks:
        yield forks


def _shared_imports(script: Script, toolchain: Toolchain) -> list[str]:
    """The statements that every Python step runs anyway. Any other import could change what the script does."""
    steps = [script.steps[index] for index in script.python_steps]
    saved = [item for files in (script.files, *(step.writes for step in script.steps)) for item in files.items()]
    names = {name for name, _ in saved}
    own_modules = {part.removesuffix(".py") for name in names for part in name.split("/")}
    if not steps or own_modules & set(toolchain.runtime.preloadable):
        return []
    if not all(step.cwd == "." and step.argv[1:2] and step.argv[1] in names for step in steps):
        return []
    mains = {step.argv[1] for step in steps}
    first, *others = (_imports(text, toolchain) for name, text in saved if name in mains)
    return [statement for statement in first if all(statement in other for other in others)]


def _imports(text: str, toolchain: Toolchain) -> list[str]:
    tree, found = source.parse(text), []
    for node in tree.body if tree else ():
        if isinstance(node, ast.Import):
            found += [(alias.name, f"import {alias.name}") for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            found += [(node.module, f"from {node.module} import {alias.name}") for alias in node.names]
    return [statement for module, statement in found if module.partition(".")[0] in toolchain.runtime.preloadable][:50]


def _variables_named(script: Script) -> set[str]:
    """Those that a script may set for itself, before an import that the server has made already."""
    texts = (text for text in script.sources if re.search(r"environ|putenv", text))
    return {name for text in texts for name in _VARIABLE.findall(text)}
