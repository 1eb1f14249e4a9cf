"""A toolchain for the local index's wheels, and ways to use its environments."""

import contextlib
import multiprocessing

from repro_runners.environments import Builder, EnvironmentSpec
from repro_runners.model import Script, Step, Trial
from repro_runners.toolchains import Toolchain
from repro_runners.toolchains.parts import Distribution, InReports, Runtime

TOY = Toolchain(
    name="toy",
    distribution=Distribution(package="toy", optional={"listed": ("listed",)}),
    runtime=Runtime(probe="numba", warm_up="import toy"),
    in_reports=InReports(code_signs="toy"),
)


def run(built, script):
    trial = Trial(script=Script(files={"t.py": script}, steps=(Step(argv=("python", "t.py")),)))
    return built.jail.run(trial).steps[0]


def opened(settings, version, toolchain=TOY, **fields):
    builder = Builder(settings)
    (release,) = (release for release in builder.releases(toolchain) if str(release.version) == version)
    return builder.open(EnvironmentSpec(toolchain, release, **fields))


def output(settings, version, script="import toy; print(toy.version)", **fields):
    with opened(settings, version, **fields) as built:
        result = run(built, script)
    assert result.passed, result.stderr
    return result.stdout.strip()


@contextlib.contextmanager
def held_elsewhere(settings, version):
    """Another process keeps the environment open. Yields that process, and a way to run a script there."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    holder = context.Process(target=_hold, args=(settings, version, theirs))
    holder.start()
    theirs.close()

    def ask(script):
        ours.send(script)
        return ours.recv()

    try:
        assert ask("print('open')") == "open"
        yield holder, ask
    finally:
        holder.kill()
        holder.join()


def _hold(settings, version, pipe):
    with opened(settings, version) as built:
        while True:
            pipe.send(run(built, pipe.recv()).output)
