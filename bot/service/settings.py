"""The operator's settings for the server, from `REPROBOT_*` variables."""

import os
from pathlib import Path
from typing import Annotated, TypeVar

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.hazmat.primitives.serialization import load_pem_private_key
from pydantic import Field, HttpUrl, SecretStr, StringConstraints, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

Settings = TypeVar("Settings", bound=BaseSettings)


class SettingsError(Exception):
    """The server cannot start as it is set up. The message is one line, and says what to do."""


def _default_data_dir() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "reprobot"


class ServiceSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REPROBOT_", env_ignore_empty=True, frozen=True)

    app_id: Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[A-Za-z0-9.]+$")] = Field(
        description="the App ID on the GitHub App's settings page"
    )
    private_key_file: Path = Field(description="the path of the App's private key (.pem)")
    webhook_secret: SecretStr = Field(description="the App's webhook secret")
    github_api_url: HttpUrl = Field(default=HttpUrl("https://api.github.com"), description="the URL of GitHub's API")
    data_dir: Path = Field(default_factory=_default_data_dir)

    @field_validator("webhook_secret")
    @classmethod
    def _not_blank(cls, secret: SecretStr) -> SecretStr:
        if not secret.get_secret_value().strip():
            raise ValueError("it is blank")
        return secret

    @field_validator("private_key_file", "data_dir")
    @classmethod
    def _expand_home(cls, path: Path) -> Path:
        return Path(os.path.expanduser(path))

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
