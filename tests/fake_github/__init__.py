"""The one fake GitHub of the test suite: stateful, on loopback, and strict about who is calling."""

from tests.fake_github.deliveries import Delivery
from tests.fake_github.identity import (
    APP_ID,
    APP_SLUG,
    BOT_LOGIN,
    INSTALLATION,
    MANIFEST_CODE,
    REPOSITORY,
    WEBHOOK_SECRET,
    new_private_key,
)
from tests.fake_github.server import FakeGitHub

__all__ = [
    "APP_ID", "APP_SLUG", "BOT_LOGIN", "INSTALLATION", "MANIFEST_CODE", "REPOSITORY", "WEBHOOK_SECRET", "Delivery",
    "FakeGitHub", "new_private_key",
]  # fmt: skip
