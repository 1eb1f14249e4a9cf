"""Debian's RabbitMQ from a scratch folder, loaded with `reprobot broker-definitions`. Every port is on loopback."""

import os
import signal
import socket
import subprocess
from contextlib import ExitStack, contextmanager
from urllib.parse import quote

import amqp
from amqp.exceptions import AMQPError

from tests.fleet.certificates import make_certificates
from tests.service.harness import REPROBOT, wait_for

PASSWORDS = {"server": "s3rver/pass@word", "cpu": "cpu-password", "gpu": "gpu-password"}


def free_ports(count):
    with ExitStack() as stack:
        return [stack.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)]


class RabbitMQ:
    def __init__(self, folder):
        self._folder = folder
        self._process = None
        self.port, self.tls_port, self._epmd_port, distribution_port = free_ports(4)
        self.certificates = make_certificates(folder / "tls")
        passwords = {f"REPROBOT_BROKER_{name.upper()}_PASSWORD": password for name, password in PASSWORDS.items()}
        (folder / "definitions.json").write_bytes(
            subprocess.check_output([REPROBOT, "broker-definitions"], env=os.environ | passwords)
        )
        (folder / "plugins").write_text("[].")
        (folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.1 = 127.0.0.1:{self.port}\n"
            f"listeners.ssl.1 = 127.0.0.1:{self.tls_port}\n"
            f"ssl_options.certfile = {self.certificates.certificate}\n"
            f"ssl_options.keyfile = {self.certificates.key}\n"
            "ssl_options.verify = verify_none\n"
            "consumer_timeout = 7800000\n"
            f"load_definitions = {folder}/definitions.json\n"
        )
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LANG": "C.UTF-8",
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(self._epmd_port),
            "ERL_AFLAGS": "-start_epmd false -kernel inet_dist_use_interface {127,0,0,1} +sbwt none",
            "RABBITMQ_NODENAME": "reprobot-test@localhost",
            "RABBITMQ_DIST_PORT": str(distribution_port),
            "RABBITMQ_CONF_ENV_FILE": str(folder / "absent"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "absent.config"),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder / "log"),
        }

    def __enter__(self):
        # Our own, or Erlang would leave one behind as a daemon.
        self._epmd = subprocess.Popen(["epmd"], env=self._environment)
        return self

    def __exit__(self, *_):
        self.stop(signal.SIGKILL)
        self._epmd.kill()
        self._epmd.wait()

    def start(self):
        if self._process is None:
            with (self._folder / "output").open("a") as output:
                self._process = subprocess.Popen(
                    ["/usr/lib/rabbitmq/bin/rabbitmq-server"], env=self._environment, cwd=self._folder,
                    stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True,
                )  # fmt: skip
            wait_for(self._answers, 240)

    def stop(self, how=signal.SIGTERM):
        if self._process:
            # The script passes on a SIGTERM, and waits.
            (os.killpg if how == signal.SIGKILL else os.kill)(self._process.pid, how)
            self._process.wait(120)
            self._process = None

    def _answers(self):
        assert self._process.poll() is None, (self._folder / "output").read_text()
        try:
            with self.channel("server"):
                return True
        except (OSError, AMQPError):
            return False

    @contextmanager
    def channel(self, account):
        with amqp.Connection(
            f"127.0.0.1:{self.port}", f"reprobot-{account}", PASSWORDS[account], virtual_host="reprobot",
            confirm_publish=True,
        ) as connection:  # fmt: skip
            yield connection.channel()

    def purge(self):
        for account, queue in [("cpu", "cpu"), ("gpu", "gpu"), ("server", "results")]:
            with self.channel(account) as channel:
                channel.queue_purge(queue)

    def waiting(self, queue):
        with self.channel("server") as channel:
            return channel.queue_declare(queue, passive=True).message_count

    def settings(self, account, *, tls=True):
        """The variables for a server or a worker."""
        scheme, port = ("amqps", self.tls_port) if tls else ("amqp", self.port)
        url = f"{scheme}://reprobot-{account}:{quote(PASSWORDS[account], safe='')}@127.0.0.1:{port}/reprobot"
        return {"REPROBOT_BROKER_URL": url, "REPROBOT_BROKER_CA_FILE": self.certificates.ca if tls else ""}
