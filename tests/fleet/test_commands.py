"""`reprobot worker` and `reprobot broker-definitions` refuse a bad setup in one line, and quote no password."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from bot.cli import app
from repro_runners.sandbox import gpus
from tests.fleet.certificates import make_certificates

URL = "amqp://reprobot-cpu:hunter2@127.0.0.1:1/reprobot"
WORKER = {"REPROBOT_BROKER_URL": URL, "REPROBOT_SERVER_URL": "http://127.0.0.1:1"}


def refusal(arguments, variables):
    done = CliRunner().invoke(app, arguments, env=variables)
    (line,) = done.output.splitlines()
    assert (done.exit_code, "hunter2" in line) == (2, False)
    return line


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("REPROBOT_BROKER_URL", ""),
        ("REPROBOT_BROKER_URL", URL.replace("amqp", "redis")),
        ("REPROBOT_BROKER_URL", URL.replace("hunter2", "hunter2/x")),
        ("REPROBOT_BROKER_URL", "amqp://127.0.0.1:1/reprobot"),
        ("REPROBOT_BROKER_CA_FILE", __file__),
        ("REPROBOT_SERVER_URL", ""),
        ("REPROBOT_SERVER_CA_FILE", "absent.pem"),
    ],
)
def test_a_workers_bad_setting_is_named(name, value):
    assert name in refusal(["worker"], WORKER | {name: value})


def test_a_ca_file_with_a_plain_url_is_refused(tmp_path):
    variables = WORKER | {"REPROBOT_BROKER_CA_FILE": make_certificates(tmp_path / "tls").ca}
    assert "nothing would be encrypted" in refusal(["worker"], variables)


def test_a_gpu_worker_needs_a_gpu(monkeypatch):
    monkeypatch.setattr(gpus, "find_gpus", list)
    assert "no GPU" in refusal(["worker", "--queue", "gpu"], WORKER)


def test_the_definitions_need_every_password_and_hold_none():
    passwords = {f"REPROBOT_BROKER_{name}_PASSWORD": "hunter2" for name in ("SERVER", "CPU", "GPU")}
    for name in passwords:
        assert f"{name} is not set" in refusal(["broker-definitions"], passwords | {name: ""})
    printed = CliRunner().invoke(app, ["broker-definitions"], env=passwords).output
    assert "hunter2" not in printed
    assert len({user["password_hash"] for user in json.loads(printed)["users"]}) == 3


def test_neither_the_command_line_nor_a_server_with_no_broker_imports_celery():
    code = "import sys, bot.cli, bot.service.server; print({'celery', 'kombu', 'amqp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
