"""A runner in a process of its own, so that a test can choose its user, kill it and read its memory."""

import os
import pickle
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import psutil

import repro_runners
from repro_runners.environments.pythons import Python, find_pythons
from repro_runners.model import Script, Step, Trial
from repro_runners.sandbox import Jail, Limits, Mount, cgroups, seccomp

RUN = Step(argv=("python", "t.py"))
# A guard that fails must not hurt the machine: these are small, and every flood ends by itself.
SMALL = {"memory_mb": 256, "disk_mb": 8, "processes": 32, "files": 1000}


class Runner:
    def __init__(self, folder, backend, user=None):
        self.folder, self.backend, self.user = folder, backend, user
        # Ours may be under a home folder that is closed to another user.
        python = Python(Path("/usr/bin/python3").resolve(), "3", Path("/usr")) if user else find_pythons(folder)[0]
        self.env = self.open_folder("env")
        self.open_folder("env/bin")
        (self.env / "bin/python").symlink_to(python.executable)
        self.mounts = [*python.mounts, Mount(self.env, "/env")]
        # The checkout may be closed to another user.
        shutil.copytree(Path(repro_runners.__file__).parent, folder / "repro_runners")
        self.start()

    def open_folder(self, name):
        """Anyone may write to it, so that only the jail keeps a script out."""
        (self.folder / name).mkdir()
        (self.folder / name).chmod(0o777)
        return self.folder / name

    def start(self):
        self.temp = self.folder / "temp"
        if not self.temp.exists():
            self.open_folder("temp")
        variables = {"PYTHONPATH": str(self.folder), "TMPDIR": str(self.temp), "PLANTED": "planted-value"}
        self.process = subprocess.Popen(
            [sys.executable, "-P", __file__, str(self.user or "")],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=os.environ | variables,
        )  # fmt: skip
        self.cgroup_home = pickle.load(self.process.stdout)

    def stop(self):
        with self.process:
            self.process.kill()

    def send(self, text, steps=(RUN,), mounts=(), limits=None, copies=1, **fields):
        limits = Limits(**SMALL | (limits or {}))
        jail = Jail("/env/bin/python", [*self.mounts, *mounts], limits, backend=self.backend)
        trial = Trial(script=Script(files={"t.py": textwrap.dedent(text)}, steps=steps), **{"seconds": 60} | fields)
        pickle.dump((jail, trial, copies), self.process.stdin)
        self.process.stdin.flush()

    def receive(self):
        return pickle.load(self.process.stdout)

    def run(self, *arguments, **fields):
        self.send(*arguments, **fields)
        results = self.receive()
        return results[0] if len(results) == 1 else results

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def cgroups(self):
        tops = self.cgroup_home.folders if self.cgroup_home else []
        return [folder for top in tops for folder in top.glob(f"{cgroups.PREFIX}{self.process.pid}-*")]

    def peak_mb(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) / 1024


def serve(user):
    from concurrent.futures import ThreadPoolExecutor

    if user:
        seccomp.program()  # what it imports may be closed to that user
        os.setgroups([])
        os.setgid(int(user))
        os.setuid(int(user))
    answer = cgroups.home()
    while True:
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        jail, trial, copies = pickle.load(sys.stdin.buffer)
        with ThreadPoolExecutor(4) as pool:
            answer = [step for observation in pool.map(jail.run, [trial] * copies) for step in observation.steps]
        if copies > 1:
            answer = [(step.ending, step.detail) for step in answer]


if __name__ == "__main__":
    serve(sys.argv[1])
