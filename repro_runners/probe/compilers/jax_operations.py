"""Records each primitive that JAX runs by itself, with its values and the line that asks for it."""

from __future__ import annotations

import contextlib
import re
import sys
import traceback
from typing import Any

from .. import exceptions, hooks, records, scratch

_MAX_OPERATIONS, _MAX_ELEMENTS, _FEW = 2000, 100_000, 3
_RESHAPES = ("convert_element_type", "broadcast_in_dim", "reshape", "squeeze", "copy", "device_put", "stage")
_MACHINERY = re.compile(
    r"/_src/(?:core|dispatch|api\w*|pjit|\w*util|custom_derivatives|profiler|array|interpreters/\w+"
    r"|numpy/(?:array_methods|ufunc\w+|util))\.py"
)

# By an array's id. The array is kept too, so that its id is not used again.
_makers: dict[int, tuple[Any, int]] = {}
_running: list[str] = []
_recorded: list[str] = []


def watch(core: Any) -> None:
    hooks.wrap(core.EvalTrace, "process_primitive", _run)


def _run(original: Any, trace: Any, primitive: Any, args: Any, *rest: Any) -> Any:
    _running.append(primitive.name)
    try:
        result = original(trace, primitive, args, *rest)
        # One operation is itself run as a compiled function.
        if len(_running) == 1 and len(_recorded) < _MAX_OPERATIONS:
            with contextlib.suppress(Exception):  # keys and tokens are no numbers
                _record(primitive.name, args, result if primitive.multiple_results else [result])
        return result
    finally:
        _running.pop()


def _record(name: str, args: Any, results: Any) -> None:
    inputs = [_makers[id(one)][1] for one in args if id(one) in _makers]
    if max(one.size for one in results) > _MAX_ELEMENTS:
        return
    numpy = sys.modules["numpy"]
    given, made = [numpy.asarray(one) for one in args], [numpy.asarray(one) for one in results]
    if name in _RESHAPES and numpy.isfinite(given[0]).all() == numpy.isfinite(made[0]).all():
        _makers.update({id(one): (one, maker) for one in results for maker in inputs[:1]})
        return
    call, result = (", ".join(_text(one, made[0]) for one in side) for side in (given, made))
    operation = {"call": f"{name}({call})", "result": result, "inputs": inputs, "frame": _asker()}
    records.write("operation", operation=operation)
    _makers.update({id(one): (one, len(_recorded)) for one in results})
    _recorded.append(name)


def _text(array: Any, result: Any) -> str:
    numpy = sys.modules["numpy"]
    if array.size <= _FEW:
        values = ", ".join(map(str, array.flat))
        return f"[{values}]" if array.ndim else values
    kind = f"{array.dtype}{list(array.shape)}".replace(" ", "")
    # Beside a result of its own shape, the element that goes wrong there says most.
    for odd in (test(result if result.shape == array.shape else array) for test in (numpy.isnan, numpy.isinf)):
        if odd.any():
            return f"{array.flat[odd.argmax()]} in {kind}"
    return kind


def _asker() -> dict[str, Any] | None:
    """A derivative's operations run long after the line that they are for, and JAX remembers that line."""
    remembered = sys.modules["jax._src.source_info_util"].current().traceback
    if remembered:
        stack = [(frame.file_name, frame.line_num, frame.function_name) for frame in remembered.frames]
    else:
        stack = [(frame.f_code.co_filename, line, frame.f_code.co_name) for frame, line in traceback.walk_stack(None)]
    for file, line, function in stack:
        frame = exceptions.frame_at(file, line, function)
        is_library = "/jax/" in file and not _MACHINERY.search(file) and "_p.bind(" not in frame["source"]
        if is_library or frame["file"].startswith(scratch.WORK):
            return frame
    return None
