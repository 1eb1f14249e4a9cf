"""Finds where two pieces of IR part, with noise and renumbering taken out."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from rapidfuzz.distance import Levenshtein

from repro_runners.model import Evidence, Span, Stage
from repro_runners.toolchains import Toolchain

# Addresses on the heap and in mappings, in hex and in decimal, also in the middle of a name.
_COMMON_NOISE = (
    r"(?:7f|5[56])[0-9a-f]{10}",
    r"(?<!\d)(?:9[34]|1[34]\d)\d{12}(?!\d)",
    r"(?<= at )0x[0-9a-f]+",
    r"/tmp/tmp\w+",
)
_HUNK_LINES = 10


@dataclass(frozen=True)
class Divergence:
    stage: str
    hunk: str
    """The first difference, in the compiler's own lines."""
    changed_lines: int
    sides: tuple[str, str] = field(repr=False)

    def evidence(self, sides: str) -> Evidence:
        more = self.changed_lines - sum(line[0] in "+-" for line in self.hunk.splitlines())
        rest = f"; {more} more changed line{'s' if more > 1 else ''}" if more > 0 else ""
        return Evidence(
            title=f"{self.stage}: {sides}{rest}", text=self.hunk, is_diff=True, is_ir=True, sides=self.sides
        )


def noise_pattern(toolchain: Toolchain) -> str:
    return "|".join((*_COMMON_NOISE, *toolchain.ir.noise))


class Differ:
    def __init__(self, toolchain: Toolchain) -> None:
        self._noise = re.compile(noise_pattern(toolchain))
        self._numbered = re.compile(toolchain.ir.numbered)

    def quiet(self, text: str) -> str:
        return self._noise.sub("_", text)

    def shape(self, text: str) -> str:
        return self._numbered.sub("№", self.quiet(text))

    def canonical(self, text: str) -> str:
        """Equal for two texts that differ only by noise and a consistent renumbering."""
        order: dict[str, int] = {}
        return self._numbered.sub(lambda name: f"№{order.setdefault(name[0], len(order))}", self.quiet(text))

    def diff(self, stage: str, old: str, new: str, near: re.Pattern[str] | None = None) -> Divergence | None:
        """The hunk shown is the first, or the first that removes a line with `near` in it."""
        if not (spans := self.spans(old, new)):
            return None
        old_lines = old.split("\n")
        changed = sum(old_end - old_start + new_end - new_start for old_start, old_end, new_start, new_end in spans)
        return Divergence(stage, _hunk(old_lines, new.split("\n"), _from(near, old_lines, spans)), changed, (old, new))

    def spans(self, old: str, new: str) -> list[Span]:
        # Numbers are compared only when all else is equal, or one new name would make every later line differ.
        for view in (self.shape, self.canonical) if old != new else ():
            old_view, new_view = view(old).split("\n"), view(new).split("\n")
            if old_view != new_view:
                return _changes(old_view, new_view)
        return []

    def first_divergence(self, old: Sequence[Stage], new: Sequence[Stage], skip: set[str]) -> Divergence | None:
        """The earliest stage with a text in each run that the other lacks.

        A text in one run only is no divergence: a dump may well compile something extra.
        """
        for name in dict.fromkeys(stage.name for stage in old if stage.name not in skip):
            only_old, only_new = self._unmatched(*([s.text for s in run if s.name == name] for run in (old, new)))
            if only_old and only_new:
                nearest = min(only_new, key=lambda text: abs(len(text) - len(only_old[0])))
                if divergence := self.diff(name, only_old[0], nearest):
                    return divergence
        return None

    def unsteady_stages(self, one: Sequence[Stage], other: Sequence[Stage]) -> set[str]:
        """The stages that differ between two runs of the same trial."""
        same = set(one) & set(other)
        first, second = ({(s.name, self.canonical(s.text)) for s in run if s not in same} for run in (one, other))
        return {name for name, _ in first ^ second}

    def _unmatched(self, olds: list[str], news: list[str]) -> tuple[list[str], list[str]]:
        """The texts of each side with no equal in the other. Canonical forms are slow, so they come last."""
        same = set(olds) & set(news)
        olds, news = ([text for text in dict.fromkeys(texts) if text not in same] for texts in (olds, news))
        if len(olds) <= 1 and len(news) <= 1:
            return olds, news
        old, new = ({self.canonical(text): text for text in texts} for texts in (olds, news))
        return [old[key] for key in old if key not in new], [new[key] for key in new if key not in old]


def _changes(old: list[str], new: list[str]) -> list[Span]:
    numbers: dict[str, int] = {}
    old_ids, new_ids = ([numbers.setdefault(line, len(numbers)) for line in lines] for lines in (old, new))
    spans: list[Span] = []
    for edit in Levenshtein.opcodes(old_ids, new_ids, score_hint=64):
        if edit.tag != "equal":
            joins = spans and (spans[-1][1], spans[-1][3]) == (edit.src_start, edit.dest_start)
            old_start, _, new_start, _ = spans.pop() if joins else (edit.src_start, 0, edit.dest_start, 0)
            spans.append((old_start, edit.src_end, new_start, edit.dest_end))
    return spans


def _from(near: re.Pattern[str] | None, old: list[str], spans: list[Span]) -> list[Span]:
    for index, (old_start, old_end, new_start, new_end) in enumerate(spans if near else ()):
        if hits := [line for line in range(old_start, old_end) if near and near.search(old[line])]:
            return [(hits[0], old_end, new_start, new_end), *spans[index + 1 :]]
    return spans


def _hunk(old: list[str], new: list[str], spans: list[Span]) -> str:
    lines: list[str] = []
    end = spans[0][2]
    for old_start, old_end, new_start, new_end in spans:
        if lines and (new_start - end > 2 or len(lines) >= _HUNK_LINES - 2):
            break
        lines += [f" {line}" for line in new[end:new_start]]
        lines += [f"-{line}" for line in old[old_start:old_end][: _HUNK_LINES // 2]]
        lines += [f"+{line}" for line in new[new_start:new_end][: _HUNK_LINES // 2]]
        end = new_end
    if len(lines) < _HUNK_LINES:
        lines += [f" {line}" for line in new[end : end + 1] if line.strip()]
    return "\n".join(line[:400] for line in lines[:_HUNK_LINES])
