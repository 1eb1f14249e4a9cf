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


def comments_of(segments: Iterable[Segment]) -> str:
    lines = (line for segment in segments if segment.form is Form.PYTHON for line in segment.lines)
    return "\n".join(line.partition("#")[2].strip() for line in lines if "#" in line)
