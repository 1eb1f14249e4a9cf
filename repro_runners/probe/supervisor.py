"""The jail's first process: reads a trial on standard input, runs its steps and reports each on standard output.

It is started with `-I -S`, so it runs none of the environment's code.
"""

from __future__ import annotations

import contextlib
import ctypes
import glob
import json
import os
import re
import selectors
import signal
import subprocess
import sys
import time

from .reports import Pipe
from .scratch import FOLDER, HOME, WORK, create, holds_more_than, save, snapshot, unpack

TYPE_CHECKING = False  # importing typing would add milliseconds to every trial
if TYPE_CHECKING:
    from typing import IO, Any, Callable, Protocol

    class Process(Protocol):
        pid: int

        @property
        def stdout(self) -> IO[bytes] | None: ...
        @property
        def stderr(self) -> IO[bytes] | None: ...
        def poll(self) -> int | None: ...
        def wait(self) -> int: ...

    Start = Callable[[list[str], dict[str, str]], Process]

RECORDS, STACK = "/run/probe/records", "/run/probe/stack"
SITE = os.path.dirname(__file__) + "/site"
PIPE_SECONDS = 10
COUNT_FILES_SECONDS = 0.5
_PR_SET_DUMPABLE, _ADDR_NO_RANDOMIZE = 4, 0x0040000


def spawn(argv: list[str], env: dict[str, str]) -> Process:
    return subprocess.Popen(
        argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    )


class Supervisor:
    def __init__(self, plan: dict[str, Any], start: Start = spawn) -> None:
        self.plan, self.trial, self.start = plan, plan["trial"], start
        self.left_by_python: dict[str, bool] = {}  # path -> whether it is a folder
        probe = {"records": RECORDS, "stack": STACK, "module": plan["probe"], "gpu": plan["gpu"]}
        self.variables = {
            "PATH": os.path.dirname(plan["python"]) + ":/usr/bin:/bin",
            "HOME": HOME,
            "USER": "repro",
            "TMPDIR": "/tmp",
            "XDG_CACHE_HOME": HOME + "/.cache",
            "LANG": "C.UTF-8",
            "PYTHONHASHSEED": "0",
            "PYTHONUNBUFFERED": "1",
            "REPROBOT_PROBE": json.dumps({**probe, **self.trial["watch"], "architecture": self.trial["architecture"]}),
            **plan["variables"],
        }

    def run_trial(self, pipe: Pipe) -> None:
        save(self.trial["script"]["files"])
        for step in self.trial["script"]["steps"]:
            self.run(step, pipe)

    def become_fork_server(self) -> None:
        serve = "import sys; from reprobot_probe.fork_server import main; main(sys.argv[1])"
        python = self.plan["python"]
        os.execve(
            python, [python, "-c", serve, json.dumps(self.plan["imports"])], {**self.variables, "PYTHONPATH": SITE}
        )

    def run(self, step: dict[str, Any], pipe: Pipe) -> None:
        started = time.monotonic()
        try:
            result = self._run(step)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            result = {"ending": "error", "detail": "could not start", "stderr": str(error).encode(errors="replace")}
        result["seconds"] = time.monotonic() - started
        end_all_others()
        with pipe.report() as report:
            for name in ("stdout", "stderr", "piped"):
                if name in result:
                    report.add(name, result.pop(name)[: self.plan["output_bytes"]])
            if not report.add_file("records", RECORDS, self.plan["record_bytes"]):
                result.update(ending="limit", detail="output")
            report.add_file("stack", STACK, 1 << 16)
            report.add("summary", json.dumps(result, ensure_ascii=False).encode(errors="replace"))

    def _run(self, step: dict[str, Any]) -> dict[str, Any]:
        save(step["writes"])
        is_python = step["argv"][0] == "python"
        if is_python and self.trial["cache"] == "empty":
            self._forget()
        env = dict(self.variables)
        env.update({name: expand(value, self.variables) for name, value in step["env"].items()})
        env["PYTHONPATH"] = ":".join(filter(None, [SITE, env.get("PYTHONPATH")]))
        os.chdir(os.path.join(WORK, expand(step["cwd"], env)))
        argv = [expand(word, env) for word in step["argv"]]
        if not is_python:
            argv = [match for word in argv for match in sorted(glob.glob(word)) or [word]]
        before = snapshot()
        result = execute(self.start(argv, env), self.plan)
        after = snapshot()
        written = sorted(path for path, state in after.items() if state not in (FOLDER, before.get(path)))
        if is_python:
            self.left_by_python.update({path: after[path] == FOLDER for path in after.keys() - before.keys()})
        shown = result["stdout"] + result["stderr"] if step["merge_stderr"] else result["stdout"]
        for command in step["pipes"]:
            piped = subprocess.run(command, input=shown, env=self.variables, capture_output=True, timeout=PIPE_SECONDS)
            shown = result["piped"] = piped.stdout[: self.plan["output_bytes"]]
        if step["redirect"]:
            with create(os.path.abspath(expand(step["redirect"], env))) as file:
                file.write(shown)
        is_traceless = after == before and not step["redirect"] and not os.listdir("/dev/shm")
        return {**result, "written": written, "is_traceless": is_traceless}

    def _forget(self) -> None:
        only = self.trial["forget"]
        for path, is_folder in sorted(self.left_by_python.items(), reverse=True):
            with contextlib.suppress(OSError):
                if is_folder:
                    os.rmdir(path)  # only if it is now empty; some caches take a folder for a hit
                elif only is None or path in only:
                    os.unlink(path)


def execute(process: Process, plan: dict[str, Any]) -> dict[str, Any]:
    stdout, stderr, stopped = collect(process, plan)
    if stopped == "time" and process.poll() is None:
        os.kill(process.pid, signal.SIGUSR1)  # the probe writes down where it is stuck
        time.sleep(0.2)
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    status = process.wait()
    end_all_others()
    if holds_more_than(plan["files"], plan["scratch"]):
        stopped = "files"
    if stopped == "time":
        ending, detail = "timeout", f"{plan['trial']['seconds']:g} s"
    elif stopped or status in (-signal.SIGXFSZ, -signal.SIGKILL):
        ending, detail = "limit", stopped or ("disk" if status == -signal.SIGXFSZ else "memory")
    elif status < 0:
        ending, detail = "signal", {known.value: known.name for known in signal.Signals}.get(-status, str(-status))
    else:
        ending, detail = ("error", f"exit status {status}") if status else ("ok", "")
    return {"ending": ending, "detail": detail, "stdout": stdout, "stderr": stderr}


def collect(process: Process, plan: dict[str, Any]) -> tuple[bytes, bytes, str]:
    """Both streams, and the limit that was reached, if any."""
    cap, deadline, stopped = plan["output_bytes"], time.monotonic() + plan["trial"]["seconds"], ""
    next_count = time.monotonic() + COUNT_FILES_SECONDS
    stdout, stderr = bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        assert process.stdout is not None and process.stderr is not None
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while not stopped:
            exited = process.poll() is not None
            reap_orphans(process.pid)
            ready = selector.select(0 if exited else 0.05 if selector.get_map() else 0.002)
            for key, _ in ready:
                chunk = os.read(key.fd, 1 << 20)
                key.data.extend(chunk)
                if not chunk:
                    selector.unregister(key.fileobj)
            if exited and not ready:  # a daemon may hold the pipes open for ever
                break
            if max(len(stdout), len(stderr)) > cap:
                stopped = "output"
            elif time.monotonic() > deadline and time.monotonic() > deadline + waited_for_a_core(process, plan):
                stopped = "time"
            elif time.monotonic() > next_count:
                stopped = "files" if holds_more_than(plan["files"], plan["scratch"]) else ""
                next_count = time.monotonic() + COUNT_FILES_SECONDS
    return bytes(stdout[:cap]), bytes(stderr[:cap]), stopped


def waited_for_a_core(process: Process, plan: dict[str, Any]) -> float:
    """A busy machine must not turn a slow step into a hang. gVisor keeps no such count."""
    with contextlib.suppress(OSError, ValueError, IndexError), open(f"/proc/{process.pid}/schedstat") as counts:
        return float(min(int(counts.read().split()[1]) / 1e9, plan["extra_seconds"]))
    return 0


def reap_orphans(own_child: int) -> None:
    """They fall to the first process, and count against the process limit until it waits for them."""
    with contextlib.suppress(ChildProcessError):
        for _ in range(100):
            ended = os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            if ended is None or ended.si_pid == own_child:
                return
            os.waitpid(ended.si_pid, 0)


def end_all_others() -> None:
    """No process of a step sees the next, or changes a file while we read it."""
    assert os.getpid() == 1, "outside a jail, this would end all of the user's processes"
    with contextlib.suppress(ProcessLookupError, ChildProcessError):
        while True:
            os.kill(-1, signal.SIGKILL)
            os.wait()


def expand(word: str, env: dict[str, str]) -> str:
    known = {**env, "PWD": os.getcwd()}
    word = re.sub(r"^~(?=/|$)", HOME, word)
    return re.sub(r"\$(?:(\w+)|\{(\w+)\})", lambda use: known.get(use[1] or use[2], use[0]), word)


def set_dumpable(is_dumpable: bool) -> None:
    ctypes.CDLL(None).prctl(_PR_SET_DUMPABLE, int(is_dumpable), 0, 0, 0)


def shield() -> None:
    set_dumpable(False)  # keeps scripts out of our memory
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)  # with no handler, a first process is deaf to signals from inside


def receive_attachments(plan: dict[str, Any], plans: IO[bytes]) -> None:
    for name, size in plan["attachments"]:
        with create(name) as file:
            file.write(plans.read(size))
        unpack(name)


def main() -> None:
    shield()
    ctypes.CDLL(None).personality(_ADDR_NO_RANDOMIZE)  # addresses show up in IR
    plan = json.loads(sys.stdin.buffer.readline())
    if plan["imports"]:
        Supervisor(plan).become_fork_server()
    print("ready", flush=True)
    receive_attachments(plan, sys.stdin.buffer)
    Supervisor(plan).run_trial(Pipe())
