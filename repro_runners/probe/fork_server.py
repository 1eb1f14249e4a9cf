"""The jail's first process for several trials: it imports the compiler once, and forks for each Python step."""

from __future__ import annotations

import atexit
import contextlib
import ctypes
import gc
import importlib.machinery
import json
import os
import shutil
import signal
import sys
import threading
import types
from typing import IO, Any, NoReturn

from . import records, stacks, start, supervisor
from .reports import Pipe

_SAID = "/run/probe/said"
_M_PERTURB = -6


class _Imported:
    """What the imports left behind, which each fork repeats as if it had made them itself."""

    def __init__(self, statements: list[str], private: list[Pipe | IO[bytes]]) -> None:
        self.private = private
        for stream in (1, 2):
            _redirect(stream, os.open(f"{_SAID}{stream}", os.O_WRONLY | os.O_CREAT))
        gc.disable()  # an import makes many objects and frees few
        for statement in statements:
            exec(statement, {})
        start.prepare_forks()
        self.stdout, self.stderr, self.records = map(_content, (f"{_SAID}1", f"{_SAID}2", supervisor.RECORDS))
        # Each collection in a fork would otherwise visit, and so copy, all of the compiler's objects.
        gc.freeze()
        gc.enable()

    def start(self, argv: list[str], env: dict[str, str]) -> supervisor.Process:
        return _Fork(self, argv, env) if argv[0] == "python" else supervisor.spawn(argv, env)


class _Fork:
    def __init__(self, imported: _Imported, argv: list[str], env: dict[str, str]) -> None:
        pipes = os.pipe(), os.pipe()
        self._status: int | None = None
        self.pid = os.fork()
        if self.pid == 0:
            try:
                os.setsid()
                _redirect(0, os.open(os.devnull, os.O_RDONLY))
                for way_out in imported.private:
                    way_out.close()
                for stream, (reading, writing) in enumerate(pipes, 1):
                    os.close(reading)
                    _redirect(stream, writing)
                _become(imported, argv, env)
            finally:
                os.kill(os.getpid(), signal.SIGKILL)  # reads as a limit, so the trial is run again afresh
        for _, writing in pipes:
            os.close(writing)
        self.stdout, self.stderr = (os.fdopen(reading, "rb") for reading, _ in pipes)

    def poll(self, options: int = os.WNOHANG) -> int | None:
        if self._status is None and (ended := os.waitpid(self.pid, options))[0]:
            self._status = -os.WTERMSIG(ended[1]) if os.WIFSIGNALED(ended[1]) else os.WEXITSTATUS(ended[1])
        return self._status

    def wait(self) -> int:
        return self.poll(0) or 0


def _become(imported: _Imported, argv: list[str], env: dict[str, str]) -> NoReturn:
    """Does what `python SCRIPT` would."""
    supervisor.set_dumpable(True)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.environ.update(env)
    if env.get("MALLOC_PERTURB_", "").isdigit():  # glibc reads it only as a process starts
        ctypes.CDLL(None).mallopt(_M_PERTURB, int(env["MALLOC_PERTURB_"]))
    records.open_log(supervisor.RECORDS, imported.records)
    stacks.move_log(supervisor.STACK)
    os.write(1, imported.stdout)
    os.write(2, imported.stderr)
    for module, reseed in (("numpy.random", "seed"), ("torch", "seed")):
        if module in sys.modules:
            getattr(sys.modules[module], reseed)()
    start.resume()

    path = os.path.abspath(argv[1]) if sys.version_info >= (3, 9) else argv[1]
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    loader = importlib.machinery.SourceFileLoader("__main__", path)
    vars(main).update(__file__=path, __cached__=None, __loader__=loader, __builtins__=sys.modules["builtins"])
    sys.argv[:] = argv[1:]
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    importlib.invalidate_caches()
    status = _run(path, vars(main))
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    vars(main).clear()  # closes the files that the script left open
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(Exception):
            stream.flush()
    ctypes.CDLL(None).fflush(None)
    os._exit(status)


def _run(path: str, names: dict[str, Any]) -> int:
    try:
        exec(compile(_content(path), path, "exec", dont_inherit=True), names)
    except SystemExit as leaving:
        if leaving.code is None or isinstance(leaving.code, int):
            return leaving.code or 0
        print(leaving.code, file=sys.stderr)
        return 1
    except BaseException as error:
        sys.last_value = error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
        sys.excepthook(type(error), error, error.__traceback__)
        return 1
    return 0


def _content(path: str) -> bytes:
    with open(path, "rb") as file:
        return file.read()


def _redirect(stream: int, to: int) -> None:
    os.dup2(to, stream)
    os.close(to)


def _empty(folder: str) -> None:
    """Raises if a script has made that impossible, which ends the server."""
    for entry in os.scandir(folder):
        (shutil.rmtree if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)


def main(statements: str) -> None:
    supervisor.shield()
    sys.path.remove("")
    plans = os.fdopen(os.dup(0), "rb")
    pipe = Pipe()
    imported = _Imported(json.loads(statements), [pipe, plans])
    with pipe.opened() as host:
        host.write(b"ready\n")
    while line := plans.readline():
        plan = json.loads(line)
        os.chdir("/")
        for folder in plan["scratch"]:
            _empty(folder)
        supervisor.receive_attachments(plan, plans)
        supervisor.Supervisor(plan, imported.start).run_trial(pipe)
