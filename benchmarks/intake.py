"""How long a thread takes to read at 200 kB and at 2 MB. Linear time makes the last column about 10, or less."""

import itertools
import sys
import time
from collections.abc import Callable

from measuring import TINY

from bot.intake import Report, read_report

SIZES = (2_000, 4_000) if TINY else (200_000, 2_000_000)
SCRIPT = "```python\nfrom numba import njit\n\n@njit\ndef f(x):\n    return x + 1\n\nprint(f(1))\n```\n"
COMMENT = """
I see this too with numba 0.58.{n} on Python 3.11, but only on the second run. `f` is called {n} times.

```
$ NUMBA_DUMP_IR=1 python bug.py
Traceback (most recent call last):
  File "bug.py", line {n}, in <module>
    print(f({n}))
KeyError: {n}
```

Does this variant behave the same for you?

```python
from numba import njit

@njit(cache=True)
def g(x):
    return x * {n}

print(g(2))
```
"""


def repeated(unit: str, opening: str = "") -> Callable[[int], str]:
    """A script, so that every stage runs, and then `unit` over and over. `{n}` counts, so that no cache helps."""

    def build(size: int) -> str:
        units = (unit.replace("{n}", str(n)) for n in itertools.count())
        return (SCRIPT + opening + "".join(itertools.islice(units, size // len(unit.replace("{n}", "0")) + 1)))[:size]

    return build


SHAPES = {
    "realistic thread": repeated(COMMENT),
    "one long log": repeated("[12:00:00] pass {n} took 3 ms\n", "```\n"),
    "one line of words": repeated("the print is not "),
    "one word": repeated("a"),
    "spaces": repeated(" " * 50_000 + "x"),
    "digits": repeated("1.", "numba "),
    "backticks": repeated("`"),
    "code spans": repeated("prints `{n}` "),
    "brackets": repeated("(", "x = "),
    "quotes": repeated("'\"\\", "x = "),
    "open brackets, one a line": repeated("call_number_{n}(\n"),
    "open HTML": repeated("<pre <!-- &#1"),
    "tiny fences": repeated("```\nx = {n}\n```\n"),
    "cells of one script": repeated("```\nv{n} = f({n})\nprint(v{n})\n```\n"),
    "fences left open": repeated("```\nsum {n}\n\nIt prints:\n"),
    "quoted output": repeated("It prints:\n> `sum {n}`\n"),
    "comments on a print": repeated("# prints {n}, expected:\n", "```\nimport numba\nprint(1)\n"),
    "calls in sentences": repeated('`f(x{n})` gives "KeyError: {n} and hangs\n'),
    "shell prompts": repeated("$ A={n} python a.py\n"),
    "session prompts": repeated(">>> f({n})\n{n}\n"),
    "code-like lines": repeated("value_{n} = f(x) y\n"),
    "scripts with no indentation": repeated("```\nimport numba\n" + "def f{n}(x):\nif x:\nx += {n}\n" * 300 + "```\n"),
}


def seconds(text: str) -> float:
    start = time.process_time()
    read_report(Report(text))
    return time.process_time() - start


def main() -> None:
    print(f"{'CPU seconds':30}{'200 kB':>8}{'2 MB':>8}{'ratio':>7}")
    for name in SHAPES if TINY else sys.argv[1:] or SHAPES:
        small, large = (seconds(SHAPES[name](size)) for size in SIZES)
        print(f"{name:30}{small:8.2f}{large:8.2f}{large / small:7.1f}", flush=True)


if __name__ == "__main__":
    main()
