"""The operator's settings for reaching the broker and the server, from `REPROBOT_*` variables."""

import ssl
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, HttpUrl, SecretStr, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


def _broker_url(url: SecretStr) -> SecretStr:
    try:
        parts = urlsplit(url.get_secret_value())
        is_whole = parts.scheme in ("amqp", "amqps") and parts.hostname and parts.password and parts.port != 0
    except ValueError:  # Its message may quote a piece of the password.
        is_whole = False
    if not is_whole:
        raise ValueError("it is not of that form, or the password is not percent-encoded")
    return url


def _certificates(path: Path) -> Path:
    try:
        ssl.create_default_context(cafile=path.expanduser())
    except OSError:
        raise ValueError("no certificate can be read from it") from None
    return path.expanduser()


BrokerUrl = Annotated[SecretStr, AfterValidator(_broker_url)]
CaFile = Annotated[Path, AfterValidator(_certificates)]
_URL_FORM = "amqps://ACCOUNT:PASSWORD@HOST/reprobot"


class BrokerSettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="REPROBOT_", env_ignore_empty=True, frozen=True)

    broker_url: BrokerUrl | None = Field(default=None, description=_URL_FORM)
    broker_ca_file: CaFile | None = Field(default=None, description="the CA certificate (.pem) of an amqps broker")

    @field_validator("broker_ca_file")
    @classmethod
    def _only_with_tls(cls, path: Path | None, info: ValidationInfo) -> Path | None:
        url = info.data.get("broker_url")
        if path and url and urlsplit(url.get_secret_value()).scheme != "amqps":
            raise ValueError("REPROBOT_BROKER_URL does not start with amqps://, so nothing would be encrypted")
        return path


class WorkerSettings(BrokerSettings):
    broker_url: BrokerUrl = Field(description=_URL_FORM)
    server_url: HttpUrl = Field(description="the URL at which this machine reaches `reprobot serve`")
    server_ca_file: CaFile | None = Field(default=None, description="the CA certificate (.pem) of an https server")
