"""A TVM pass failure behind ten times the IR, and ten times the passes. Exits with 1 if a target is missed."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import REPORTS, TINY, verdict

USUAL_FUNCTIONS, USUAL_PASSES = 8, 80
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
# The runner's own peak, without the sandbox's.
MEASURED = """
import atexit, resource, sys
from bot.cli import main
atexit.register(lambda: print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr))
main()
"""


def measure(functions: int, passes: int) -> tuple[float, float]:
    text = REPORTS["TVM pass failure"][0].read_text()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.md")
        report.write_text(text.replace("\ntvm.compile(double", PADDING.format(functions=functions, passes=passes)))
        started = time.perf_counter()
        done = subprocess.run([sys.executable, "-c", MEASURED, "triage", report], capture_output=True, text=True)
    took, megabytes = time.perf_counter() - started, int(done.stderr.split()[-1]) / 1024
    assert "The pass `s_tir.LowerOpaqueBlock`" in done.stdout, done.stdout
    print(f"{functions} functions, {passes} passes: {took:.1f} s, {megabytes:.0f} MB", flush=True)
    return took, megabytes


def main() -> bool:
    measure(1, 1)  # builds the environment
    if TINY:
        return True
    usual = measure(USUAL_FUNCTIONS, USUAL_PASSES)
    larger = [measure(10 * USUAL_FUNCTIONS, USUAL_PASSES), measure(USUAL_FUNCTIONS, 10 * USUAL_PASSES)]
    both = measure(10 * USUAL_FUNCTIONS, 10 * USUAL_PASSES)
    return all(
        [
            verdict("Time, with either ten times as large", max(took for took, _ in larger) / usual[0], 10, " times"),
            verdict("Time, with both", both[0] / usual[0], 100, " times"),
            verdict("The runner's memory, with both", both[1], 300, " MB"),
        ]
    )


if __name__ == "__main__":
    sys.exit(not main())
