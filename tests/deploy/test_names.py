"""A misspelt setting is silently ignored, and a misspelt command fails only on the operator's machine."""

import json
import re

import pytest
import typer.main
import yaml

from bot.cli import app
from bot.service.fleet.definitions import VHOST, Passwords, definitions
from bot.service.settings import ServiceSettings
from repro_runners.settings import RunnerSettings
from repro_runners.worker.settings import WorkerSettings
from tests.deploy.dockerfile_tree import instructions
from tests.deploy.programs import DEPLOY, ROOT

FILES = [path for path in DEPLOY.rglob("*") if path.is_file() and path.name != ".env"]
TEXT = "".join(path.read_text() for path in (*FILES, ROOT / "docs/deployment.md"))
SERVICES = yaml.safe_load((DEPLOY / "docker/compose.yaml").read_text())["services"]
COMMANDS = [
    *(line.replace("%i", "cpu").split() for line in re.findall(r"^ExecStart=.*/reprobot (.*)$", TEXT, re.M)),
    *(service["command"] for service in SERVICES.values() if "command" in service),
    re.fullmatch(r"reprobot (.*) > \S+", SERVICES["broker-definitions"]["entrypoint"][-1])[1].split(),
    json.loads(dict(instructions())["CMD"]),
]


def test_every_setting_exists():
    kinds = (ServiceSettings, RunnerSettings, WorkerSettings, Passwords)
    settings = {f"REPROBOT_{name.upper()}" for kind in kinds for name in kind.model_fields}
    assert {"REPROBOT_BROKER_URL"} < set(re.findall(r"REPROBOT_\w+", TEXT)) <= settings


@pytest.mark.parametrize("words", COMMANDS, ids=" ".join)
def test_every_command_parses(words):
    name, *arguments = words
    typer.main.get_command(app).commands[name].make_context(name, arguments)


def test_every_broker_url_names_an_account_and_the_vhost():
    made = definitions(Passwords(**dict.fromkeys(Passwords.model_fields, "password")))
    used = set(re.findall(r"amqps?://([\w-]+):.*@[\w.]+/(\w+)", TEXT))
    assert used == {(user["name"], VHOST) for user in made["users"]}


def test_every_file_of_deploy_that_is_named_exists():
    named = {name.rstrip(".") for name in re.findall(r"\bdeploy/[\w/.@*-]+", TEXT)}
    assert len(named) > 5
    assert [name for name in named if not list(ROOT.glob(name))] == []
