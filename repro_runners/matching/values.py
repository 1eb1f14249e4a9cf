"""Compares printed values, where rounding and the way that a number is written do not count."""

import math
import re
from collections.abc import Sequence

# A boolean is a value too. Digits inside a name, as in `float32`, are not.
_VALUE = re.compile(r"(?<![\w.])[-+]?(?:\d+\.?\d*(?:e[-+]?\d+)?|nan\b|inf\b)|\b(?:True|False)(?![a-z])")
_WRAPPING = re.compile(r"\b(?:np\.\w{1,12}|[Aa]rray|tensor)(?=\()|\bnp\.|dtype=[\w.]{1,20}|[\s()\[\],_'\"]")
_PROVENANCE = re.compile(r",? ?(?:device='\w{1,12}(?::\d{1,2})?'|grad_fn=<\w{1,80}>|weak_type=True)")
TOLERANCE = 1e-3
# Narrowest first. A sum gathers rounding errors, and numpy prints only eight digits.
_TOLERANCES = {
    r"\b(?:b?float16|half|fp16|bf16|f2)\b": 2e-2,
    r"\b(?:float32|complex64|single|f4|FLOAT)\b": TOLERANCE,
    "": 1e-6,
}
_MAX_LINE = 2000


def tolerance_for(program: str) -> float:
    """Relative, by the narrowest type of float that it names."""
    return next(tolerance for names, tolerance in _TOLERANCES.items() if re.search(names, program))


def values_in(line: str) -> list[float]:
    found = _VALUE.findall(_PROVENANCE.sub("", line[:_MAX_LINE]))
    return [float(text == "True") if text in ("True", "False") else float(text) for text in found]


def skeleton(line: str) -> str:
    """The line with a `#` for each value, and without brackets and spacing."""
    return _WRAPPING.sub("", _VALUE.sub("#", _PROVENANCE.sub("", line[:_MAX_LINE])))


def has_other_values(one: str, other: str, tolerance: float = TOLERANCE) -> bool:
    """Whether two lines say the same but for a value."""
    pairs = zip(values_in(one), values_in(other), strict=False)
    return skeleton(one) == skeleton(other) and not all(_is_close(*pair, tolerance) for pair in pairs)


def is_same_but_for_rounding(one: str, other: str, tolerance: float = TOLERANCE) -> bool:
    return skeleton(one) == skeleton(other) and not has_other_values(one, other, tolerance)


def has_value(values: Sequence[float], wanted: float) -> bool:
    """A value near zero is not zero here, since that may be the very complaint."""
    return any(_is_close(value, wanted, 1e-6) and bool(value) == bool(wanted) for value in values)


def differing_lines(
    ones: Sequence[str], others: Sequence[str], tolerance: float = TOLERANCE
) -> list[tuple[str, str]] | None:
    """The pairs of lines that disagree. None if the lines cannot be paired."""
    if len(ones) != len(others):
        ones, others = unwrapped(ones), unwrapped(others)
    if len(ones) != len(others):
        return None
    # Parallel code prints in any order.
    if sorted(ones) == sorted(others):
        return []
    pairs = zip(ones, others, strict=True)
    return [pair for pair in pairs if not is_same_but_for_rounding(*pair, tolerance)]


def unwrapped(lines: Sequence[str]) -> list[str]:
    """With each array on one line. Where an array's rows are broken depends on how long its numbers are."""
    whole: list[list[str]] = []
    depth = 0
    for line in lines:
        whole += [[]] if depth == 0 else []
        whole[-1].append(line.strip())
        depth = max(0, depth + line.count("[") - line.count("]"))
    return [" ".join(parts) for parts in whole]


def _is_close(one: float, other: float, tolerance: float) -> bool:
    if math.isnan(one) or math.isnan(other):
        return math.isnan(one) and math.isnan(other)
    exact_below = 2**53 if tolerance < TOLERANCE else 2**24 if tolerance == TOLERANCE else 2**8
    if one.is_integer() and other.is_integer() and abs(one) < exact_below:  # beyond that, the type rounds whole numbers
        return one == other
    # A side that prints few digits has a narrow type, whatever the script names.
    is_rounded = any(float(f"{a:.{digits}g}") == b for a, b in ((one, other), (other, one)) for digits in range(4, 8))
    return is_rounded or math.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance / 1000)
