"""The jail that every stranger's script runs in. There is no way to run one outside it."""

from .fork_server import ForkServer
from .jail import Jail, check
from .limits import Limits, Mount

__all__ = ["ForkServer", "Jail", "Limits", "Mount", "check"]
