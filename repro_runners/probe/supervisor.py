"""The jail's first process: reads a trial on standard input, runs its steps and prints a JSON line for each.

It is started with `-I -S`, so it runs none of the environment's code and imports nothing of ours.
"""

from __future__ import annotations

import contextlib
import ctypes
import glob
import json
import os
import re
import selectors
import shutil
import signal
import subprocess
import sys
import time
from typing import IO, Any

WORK, HOME, RECORDS, STACK = "/work", "/home/repro", "/run/probe/records", "/run/probe/stack"
WATCHED = (WORK, HOME, "/tmp")
MAX_WATCHED_FILES = 5000
FOLDER = (-1, -1)
PIPE_SECONDS = 10
_PR_SET_DUMPABLE, _ADDR_NO_RANDOMIZE = 4, 0x0040000


class Supervisor:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.plan, self.trial = plan, plan["trial"]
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

    def run(self, step: dict[str, Any]) -> dict[str, Any]:
        started = time.monotonic()
        try:
            result = self._run(step)
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            result = {"ending": "error", "detail": "could not start", "stderr": str(error)}
        records, stack = take(RECORDS, self.plan["record_bytes"]), take(STACK, 1 << 16)
        return {**result, "seconds": time.monotonic() - started, "records": records, "stack": stack}

    def _run(self, step: dict[str, Any]) -> dict[str, Any]:
        save(step["writes"])
        is_python = step["argv"][0] == "python"
        if is_python and self.trial["cache"] == "empty":
            self._forget()
        env = dict(self.variables)
        env.update({name: expand(value, self.variables) for name, value in step["env"].items()})
        env["PYTHONPATH"] = ":".join(filter(None, [os.path.dirname(__file__) + "/site", env.get("PYTHONPATH")]))
        os.chdir(os.path.join(WORK, expand(step["cwd"], env)))
        argv = [expand(word, env) for word in step["argv"]]
        if not is_python:
            argv = [match for word in argv for match in sorted(glob.glob(word)) or [word]]
        before = snapshot()
        result = execute(argv, env, self.trial["seconds"], self.plan["output_bytes"])
        after = snapshot()
        written = sorted(path for path, state in after.items() if state not in (FOLDER, before.get(path)))
        if is_python:
            self.left_by_python.update({path: after[path] == FOLDER for path in after.keys() - before.keys()})
        shown = result["stdout"] + result["stderr"] if step["merge_stderr"] else result["stdout"]
        for command in step["pipes"]:
            piped = subprocess.run(
                command, input=shown.encode(), env=self.variables, capture_output=True, timeout=PIPE_SECONDS
            )
            shown = result["piped"] = text(piped.stdout[: self.plan["output_bytes"]])
        if step["redirect"]:
            save({os.path.abspath(expand(step["redirect"], env)): shown})
        return {**result, "written": written}

    def _forget(self) -> None:
        only = self.trial["forget"]
        for path, is_folder in sorted(self.left_by_python.items(), reverse=True):
            with contextlib.suppress(OSError):
                if is_folder:
                    os.rmdir(path)  # only if it is now empty; some caches take a folder for a hit
                elif only is None or path in only:
                    os.unlink(path)


def execute(argv: list[str], env: dict[str, str], seconds: float, cap: int) -> dict[str, Any]:
    process = subprocess.Popen(
        argv, env=env, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    )
    stdout, stderr, stopped = collect(process, seconds, cap)
    if stopped == "time":
        process.send_signal(signal.SIGUSR1)  # the probe writes down where it is stuck
        time.sleep(0.2)
    with contextlib.suppress(OSError):
        os.killpg(process.pid, signal.SIGKILL)
    status = process.wait()
    if stopped == "time":
        ending, detail = "timeout", f"{seconds:g} s"
    elif stopped or status in (-signal.SIGXFSZ, -signal.SIGKILL):
        ending, detail = "limit", stopped or ("disk" if status == -signal.SIGXFSZ else "memory")
    elif status < 0:
        ending, detail = "signal", {known.value: known.name for known in signal.Signals}.get(-status, str(-status))
    else:
        ending, detail = ("error", f"exit status {status}") if status else ("ok", "")
    return {"ending": ending, "detail": detail, "stdout": text(stdout), "stderr": text(stderr)}


def collect(process: subprocess.Popen[bytes], seconds: float, cap: int) -> tuple[bytes, bytes, str]:
    """Both streams, and the limit that was reached, if any."""
    deadline, stopped = time.monotonic() + seconds, ""
    stdout, stderr = bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        assert process.stdout is not None and process.stderr is not None
        selector.register(process.stdout, selectors.EVENT_READ, stdout)
        selector.register(process.stderr, selectors.EVENT_READ, stderr)
        while not stopped:
            exited = process.poll() is not None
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
            elif time.monotonic() > deadline:
                stopped = "time"
    return bytes(stdout[:cap]), bytes(stderr[:cap]), stopped


def expand(word: str, env: dict[str, str]) -> str:
    known = {**env, "PWD": os.getcwd()}
    word = re.sub(r"^~(?=/|$)", HOME, word)
    return re.sub(r"\$(?:(\w+)|\{(\w+)\})", lambda use: known.get(use[1] or use[2], use[0]), word)


def snapshot() -> dict[str, tuple[int, int]]:
    files: dict[str, tuple[int, int]] = {}
    with contextlib.suppress(RecursionError):
        for folder, _, names in (entry for root in WATCHED for entry in os.walk(root)):
            if folder.isprintable():
                files[folder] = FOLDER
            for path in (os.path.join(folder, name) for name in names):
                if len(files) >= MAX_WATCHED_FILES:
                    return files
                if path.isprintable():
                    with contextlib.suppress(OSError):
                        state = os.lstat(path)
                        files[path] = (state.st_mtime_ns, state.st_size)
    return files


def save(files: dict[str, str]) -> None:
    for name, content in files.items():
        with create(name) as file:
            file.write(content.encode(errors="replace"))


def create(name: str) -> IO[bytes]:
    path = os.path.join(WORK, name)
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return open(path, "wb")


def take(path: str, cap: int) -> str:
    """The text of a probe's file, which is removed for the next step."""
    if not os.path.isfile(path):
        return ""
    with contextlib.suppress(OSError), open(path, "rb") as file:
        os.unlink(path)
        return text(file.read(cap))
    return ""


def text(raw: bytes) -> str:
    return raw.decode(errors="replace")


def unpack(name: str) -> None:
    """Unpacks an archive, flattened too: scripts name a file with or without the archive's own folder."""
    before = set(snapshot())
    with contextlib.suppress(Exception):  # no archive, or a broken one: the script will say what it misses
        shutil.unpack_archive(os.path.join(WORK, name), WORK)
    for path in sorted(set(snapshot()) - before):
        with contextlib.suppress(OSError):
            os.link(path, os.path.join(WORK, os.path.basename(path)))


def main() -> None:
    libc = ctypes.CDLL(None)
    libc.prctl(_PR_SET_DUMPABLE, 0, 0, 0, 0)  # keeps scripts out of our memory and our pipe to the host
    libc.personality(_ADDR_NO_RANDOMIZE)  # addresses show up in IR
    plan = json.loads(sys.stdin.buffer.readline())
    print("ready", flush=True)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())
    for name, size in plan["attachments"]:
        with create(name) as file:
            file.write(sys.stdin.buffer.read(size))
        unpack(name)
    save(plan["trial"]["script"]["files"])
    supervisor = Supervisor(plan)
    for step in plan["trial"]["script"]["steps"]:
        print(json.dumps(supervisor.run(step)), flush=True)


if __name__ == "__main__":
    main()
