"""The operator's settings for the server, from `REPROBOT_*` variables."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, TypeVar

import platformdirs
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import AfterValidator, Field, HttpUrl, SecretStr, StringConstraints, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.settings import PUBLIC_GITHUB_API
from repro_runners.worker.settings import BrokerSettings

Settings = TypeVar("Settings", bound=BaseSettings)
HomePath = Annotated[Path, AfterValidator(lambda path: Path(os.path.expanduser(path)))]


class SettingsError(Exception):
    """The server cannot start as it is set up. The message is one line, and says what to do."""


class StoreSettings(BaseSettings):
    """All that `reprobot jobs` needs."""

    model_config = SettingsConfigDict(env_prefix="REPROBOT_", env_ignore_empty=True, frozen=True)

    data_dir: HomePath = Field(default_factory=lambda: platformdirs.user_data_path("reprobot"))


class ServiceSettings(StoreSettings, BrokerSettings):
    app_id: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9.]+$")] = Field(
        description="the App ID on the GitHub App's settings page"
    )
    private_key_file: HomePath = Field(description="the path of the App's private key (.pem)")
    webhook_secret: SecretStr = Field(description="the App's webhook secret")
    github_api_url: HttpUrl = Field(default=HttpUrl(PUBLIC_GITHUB_API), description="the URL of GitHub's API")
    allowed_accounts: Annotated[frozenset[str], NoDecode] = Field(
        default=frozenset(), description="the users and organizations to serve, separated by commas"
    )
    user_runs_per_day: int = Field(default=50, ge=1, description="the runs that one user may start in 24 hours")
    repository_runs_per_day: int = Field(default=500, ge=1, description="the runs that a repository gets in 24 hours")
    # GitHub can redeliver for 3 days, and only a stored job shows that a delivery is a duplicate.
    keep_days: int = Field(default=30, ge=4, le=36_500, description="the days to keep a finished job, at least 4")
    public_url: HttpUrl | None = Field(default=None, description="the address at which this server is reached")
    private_reports: bool = Field(default=False, description="true or false")
    report_days: int = Field(default=365, ge=1, le=36_500, description="the days to keep a report page")
    metrics_host: str = "127.0.0.1"
    metrics_port: int | None = Field(default=None, ge=0, le=65535, description="a free port for /metrics")
    concurrent_runs: int | None = Field(default=None, ge=1, le=10_000, description="the runs to have going at once")
    worker_wait_seconds: float = Field(default=600, gt=0, le=1e6, description="how long a queue may have no worker")
    worker_silence_seconds: float = Field(default=60, ge=1, le=1e6, description="how long a busy worker may be silent")

    @property
    def runs_at_once(self) -> int:
        return self.concurrent_runs or (16 if self.broker_url else 1)

    @field_validator("webhook_secret")
    @classmethod
    def _not_blank(cls, secret: SecretStr) -> SecretStr:
        if not secret.get_secret_value().strip():
            raise ValueError("it is blank")
        return secret

    @field_validator("allowed_accounts", mode="before")
    @classmethod
    def _split_accounts(cls, given: str | Iterable[str]) -> frozenset[str]:
        names = re.split(r"[,\s]+", given.strip(", ")) if isinstance(given, str) else list(given)
        if not all(re.fullmatch(r"[A-Za-z0-9_-]+", name) for name in names):
            raise ValueError("it holds something other than account names")
        return frozenset(name.lower() for name in names)

    def serves(self, account: str) -> bool:
        return not self.allowed_accounts or account.lower() in self.allowed_accounts

    def read_private_key(self) -> str:
        # The value is never quoted: an operator may have put the key itself there.
        try:
            pem = self.private_key_file.read_bytes()
        except OSError as error:
            raise SettingsError(
                f"REPROBOT_PRIVATE_KEY_FILE cannot be read ({error.strerror}): "
                "set it to the path of the App's private key (.pem)"
            ) from None
        if not _is_rsa_private_key(pem):
            raise SettingsError(
                "REPROBOT_PRIVATE_KEY_FILE is not an unencrypted RSA private key: "
                "generate one on the GitHub App's settings page"
            )
        return pem.decode()


def _is_rsa_private_key(pem: bytes) -> bool:
    try:
        return pem.isascii() and isinstance(load_pem_private_key(pem, password=None), RSAPrivateKey)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        return False


def from_environment(kind: type[Settings]) -> Settings:
    """Read the settings, naming every variable at fault and none of their values."""
    try:
        return kind()
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            name = str(fault["loc"][0])
            reason = fault["msg"].removeprefix("Value error, ")
            problem = "is not set" if fault["type"] == "missing" else f"is not valid ({reason})"
            wanted = kind.model_fields[name].description
            faults.append(f"REPROBOT_{name.upper()} {problem}: {f'set it to {wanted}' if wanted else 'correct it'}")
        raise SettingsError("; ".join(faults)) from None
