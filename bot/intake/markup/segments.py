"""The pieces that a report is cut into."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto


class Form(Enum):
    PROSE = auto()
    PYTHON = auto()
    SHELL = auto()
    OUTPUT = auto()
    MACHINE = auto()
    """A listing of the reporter's packages or hardware."""
    UNREAD = auto()
    """Python beyond the limit on blocks."""
    PATCH = auto()
    NATIVE = auto()


@dataclass(frozen=True)
class Segment:
    form: Form
    lines: list[str]
    name: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(self.lines)


def text_of(segments: Iterable[Segment], *forms: Form) -> str:
    return "\n".join(segment.text for segment in segments if segment.form in forms)
