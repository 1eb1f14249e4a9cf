"""The one fake GitHub of the test suite: stateful, on loopback, and strict about who is calling."""

from .deliveries import Delivery
from .server import FakeGitHub
from .state import APP_ID, BOT_LOGIN, INSTALLATION, REPOSITORY, WEBHOOK_SECRET, new_private_key

__all__ = [
    "APP_ID", "BOT_LOGIN", "INSTALLATION", "REPOSITORY", "WEBHOOK_SECRET", "Delivery", "FakeGitHub", "new_private_key",
]  # fmt: skip
