"""The long-running side of the bot: it takes deliveries, stores them as jobs and works through them."""

from .server import serve
from .settings import SettingsError

__all__ = ["SettingsError", "serve"]
