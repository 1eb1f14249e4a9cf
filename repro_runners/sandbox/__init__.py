"""The jail that every stranger's script runs in. There is no way to run one outside it."""

from .bubblewrap import Limits, Mount, check
from .jail import Jail

__all__ = ["Jail", "Limits", "Mount", "check"]
