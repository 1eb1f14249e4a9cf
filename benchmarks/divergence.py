"""How long it takes to find where two 50,000-line dumps part."""

import random
import time

from measuring import TINY

from repro_runners.matching.divergence import Differ
from repro_runners.model import Stage
from repro_runners.toolchains import TOOLCHAINS

LINES = 200 if TINY else 50_000


def dump(operations: list[str]) -> list[Stage]:
    lines = (f"  %{n + 1} = {operation} i64 %{n}, %{n // 2}, !dbg !{n // 7}" for n, operation in enumerate(operations))
    return [Stage(name="IR", text="\n".join(lines))]


def main() -> None:
    chance = random.Random(0)
    names = [f"op{n}" for n in range(40)]
    base = chance.choices(names, k=LINES)
    others = {
        "equal": base,
        "one line added, so all later ones renumbered": [*base[:100], "trap", *base[100:]],
        "one line in a hundred changed": [name if chance.random() > 0.01 else "trap" for name in base],
        "nothing in common": chance.choices([f"other{n}" for n in range(LINES)], k=LINES),
        "shuffled": chance.sample(base, LINES),
    }
    print(f"Comparing two dumps of {LINES:,} lines")
    for label, operations in others.items():
        old, new = dump(base), dump(operations)
        started = time.perf_counter()
        found = Differ(TOOLCHAINS["numba"]).first_divergence(old, new, set())
        print(f"  {label:46} {time.perf_counter() - started:5.2f} s  {found.changed_lines if found else 0:7} changed")


if __name__ == "__main__":
    main()
