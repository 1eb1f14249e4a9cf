"""From a release and its day to a cached, read-only virtual environment."""

from .builder import Builder, Built
from .index import Index, Release
from .request import EnvironmentSpec
from .uv import Unresolvable

__all__ = ["Builder", "Built", "EnvironmentSpec", "Index", "Release", "Unresolvable"]
