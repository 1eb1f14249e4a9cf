import json
import shutil
import stat
import subprocess

import pytest
import yaml

from tests.deploy.programs import DEPLOY

SERVICES = yaml.safe_load((DEPLOY / "docker/compose.yaml").read_text())["services"]
WORKERS = {"cpu-worker", "gpu-worker"}
APP_SECRET = "the-webhook-secret"


def having(test):
    return {name for name, service in SERVICES.items() if test(service)}


def test_each_service_has_only_the_privileges_that_it_needs():
    for service in SERVICES.values():
        assert (service["read_only"], service["cap_drop"]) == (True, ["ALL"])
        assert "no-new-privileges:true" in service["security_opt"]
        assert not service.keys() & {"privileged", "pid", "ipc", "userns_mode"}
    assert having(lambda service: len(service["security_opt"]) > 1) == WORKERS
    assert having(lambda service: "cap_add" in service or "ports" in service) == {"proxy"}
    assert having(lambda service: "secrets" in service or "reprobot.env" in str(service)) == {"server"}


def test_a_worker_shares_no_files():
    for worker in WORKERS:
        for volume in (mount.partition(":")[0] for mount in SERVICES[worker]["volumes"]):
            assert "/" not in volume
            assert having(lambda service, volume=volume: f"{volume}:" in str(service.get("volumes"))) == {worker}


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(DEPLOY, tmp_path / "deploy", ignore=shutil.ignore_patterns(".env")) / "docker"


def new_env(folder, *arguments):
    return subprocess.run(["sh", folder / "new-env.sh", *arguments], capture_output=True, text=True)


def read_env(folder):
    return dict(line.split("=") for line in (folder / ".env").read_text().splitlines())


def test_new_env_makes_private_passwords_once(folder):
    for wrong in ([], ["https://bot.example.org"], ["a\nB=c"]):
        assert "public name" in new_env(folder, *wrong).stderr
    assert new_env(folder, "bot.example.org").returncode == 0
    made = read_env(folder)
    assert len({value for name, value in made.items() if "PASSWORD" in name and len(value) == 48}) == 3
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    assert "exists already" in new_env(folder, "other.example.org").stderr
    assert read_env(folder) == made


@pytest.fixture
def config(folder, tmp_path, monkeypatch):
    for compose in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(compose[0])
            and b"--profile" in subprocess.run([*compose, "--help"], capture_output=True).stdout
        ):
            break
    else:
        pytest.skip("Docker Compose is not installed")
    (tmp_path / "reprobot.env").write_text(f"REPROBOT_WEBHOOK_SECRET={APP_SECRET}\nREPROBOT_PRIVATE_KEY_FILE=/host\n")
    monkeypatch.setenv("APP_DIR", str(tmp_path))
    return lambda *options: subprocess.run(
        [*compose, *options, "config", "--format", "json"], cwd=folder, capture_output=True, text=True
    )


@pytest.mark.slow
def test_compose_gives_each_secret_only_to_those_who_need_it(folder, config):
    assert "run new-env.sh" in config().stderr
    new_env(folder, "bot.example.org")
    assert json.loads(config().stdout)["services"].keys() == SERVICES.keys() - {"gpu-worker"}
    services = json.loads(config("--profile", "gpu").stdout)["services"]

    def knowing(secret):
        return {name for name, service in services.items() if secret in json.dumps(service)}

    assert knowing(APP_SECRET) == {"server"}
    assert services["server"]["environment"]["REPROBOT_PRIVATE_KEY_FILE"] == "/run/secrets/app-key"
    for account, service in (("SERVER", "server"), ("CPU", "cpu-worker"), ("GPU", "gpu-worker")):
        assert knowing(read_env(folder)[f"REPROBOT_BROKER_{account}_PASSWORD"]) == {service, "broker-definitions"}
