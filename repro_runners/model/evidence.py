"""A piece of a run that backs a statement."""

from pydantic import Field

from .base import Frozen


class Evidence(Frozen):
    title: str
    text: str
    is_diff: bool = False
    is_ir: bool = False
    """It is code of the compiler's, and so is what a comment shows first."""
    sides: tuple[str, str] | None = Field(default=None, exclude=True, repr=False)
    """The whole texts that a diff is of. They leave the runner only in the dossier."""
