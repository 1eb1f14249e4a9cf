"""A server and workers as real processes, around a real RabbitMQ."""

import os
import signal
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.fleet.rabbitmq import free_ports
from tests.service.harness import REPROBOT, ServerProcess

ROOT = Path(__file__).parents[2]


class Process(ServerProcess):
    def __init__(self, log_file, command, environment):
        self._log_file = log_file
        with log_file.open("w") as log:
            self.process = subprocess.Popen(
                command, env=environment, cwd=ROOT, stdout=log, stderr=log, start_new_session=True
            )

    def __exit__(self, *_):
        with suppress(ProcessLookupError):
            if self.process.poll() is None:
                os.killpg(self.process.pid, signal.SIGKILL)
        super().__exit__()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Fleet(ExitStack):
    """A restarted server has the port and the store of the one before."""

    def __init__(self, rabbitmq, folder):
        super().__init__()
        self._rabbitmq, self._folder, self._count = rabbitmq, folder, 0
        (self._port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self._port}"

    def server(self, **variables):
        # A cache of its own, so that a file reaches a worker only through the server.
        own = {"REPROBOT_CACHE_DIR": str(self._folder / "server-cache"), **self._rabbitmq.settings("server")}
        server = self._start([REPROBOT, "serve", "--port", str(self._port)], os.environ | own | variables)
        server.wait_for_log("listening on")
        return server

    def worker(self, queue="cpu", *, stand_in=False, wait=True, **variables):
        """With no GitHub setting, and no knowledge of the store."""
        of_the_server = ("REPROBOT_APP", "REPROBOT_PRIVATE", "REPROBOT_WEBHOOK", "REPROBOT_GITHUB", "REPROBOT_DATA")
        environment = {name: value for name, value in os.environ.items() if not name.startswith(of_the_server)}
        environment |= {"REPROBOT_SERVER_URL": self.url, **self._rabbitmq.settings(queue), **variables}
        command = [REPROBOT, "worker", "--queue", queue]
        if stand_in:
            command = [sys.executable, "-m", "tests.fleet.stand_in_worker", queue, str(self._folder / "go")]
        worker = self._start(command, environment)
        if wait:
            worker.wait_for_log("taking jobs")
        return worker

    def release(self):
        """Let the stand-in's held jobs end."""
        (self._folder / "go").touch()

    def _start(self, command, environment):
        self._count += 1
        return self.enter_context(Process(self._folder / f"{self._count}.log", command, environment))
