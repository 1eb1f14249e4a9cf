"""From a release and its day to a cached, read-only virtual environment."""

from .builder import Builder, Built
from .from_source.errors import NeedsBuild, Unbuilt
from .from_source.working_tree import WorkingTree
from .index import Index, Release
from .own_builds.builds_file import Recipe, recipe_for
from .request import EnvironmentSpec
from .uv import Unresolvable

__all__ = [
    "Builder",
    "Built",
    "EnvironmentSpec",
    "Index",
    "NeedsBuild",
    "Recipe",
    "Release",
    "Unbuilt",
    "Unresolvable",
    "WorkingTree",
    "recipe_for",
]
