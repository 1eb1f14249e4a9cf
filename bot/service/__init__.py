"""The long-running side of the bot: it takes deliveries, stores them as jobs and works through them."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .server import serve
    from .settings import SettingsError

__all__ = ["SettingsError", "serve"]


def __getattr__(name: str) -> object:
    """Imports on first use, as the command line loads `jobs_command` even for `--help`."""
    if name == "serve":
        from .server import serve

        return serve
    if name == "SettingsError":
        from .settings import SettingsError

        return SettingsError
    raise AttributeError(name)
