"""A TVM pass failure behind ten times the IR, the passes and the lines. Exits with 1 if a target is missed."""

import sys
import tempfile
from pathlib import Path

from measuring import REPORTS, TINY, Timed, timed, verdict

USUAL = {"functions": 8, "passes": 80, "lines": 100}
PADDING = """
@T.prim_func(s_tir=True)
def healthy(values: T.Buffer((8,), "float32")):
    for i in T.serial(8):
        with T.sblock("add"):
            at = T.axis.spatial(8, i)
            values[at] = values[at] + 1.0

module = tvm.IRModule({{f"f{{n}}": healthy.with_attr("global_symbol", f"f{{n}}") for n in range({functions})}})
for n in range({passes}):
    module = tvm.transform.module_pass(lambda m, _: m.with_attr("round", n), 0, name="Stamp")(module)
tvm.compile(double"""


def measure(functions: int, passes: int, lines: int) -> Timed:
    text = REPORTS["TVM pass failure"][0].read_text()
    filler = "".join(f"\nsize_{number} = max({number}, 8) * 2" for number in range(lines))
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.md")
        padding = filler + PADDING.format(functions=functions, passes=passes)
        report.write_text(text.replace("\ntvm.compile(double", padding))
        done = timed("triage", report, "--no-suspects")
    assert "The pass `s_tir.LowerOpaqueBlock`" in done.stdout, done.stdout
    print(f"{functions} functions, {passes} passes, {lines} lines: {done.seconds:.1f} s, {done.megabytes:.0f} MB")
    return done


def main() -> bool:
    measure(1, 1, 1)  # builds the environment
    if TINY:
        return True
    usual = measure(**USUAL)
    larger = [measure(**USUAL | {name: 10 * count}) for name, count in USUAL.items()]
    every = measure(**{name: 10 * count for name, count in USUAL.items()})
    slowest = max(one.seconds for one in larger)
    return all(
        [
            verdict("Time, with one ten times as large", slowest / usual.seconds, 10, " times"),
            verdict("Time, with all three", every.seconds / usual.seconds, 100, " times"),
            verdict("The bot's memory, with all three", every.megabytes, 300, " MB"),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
