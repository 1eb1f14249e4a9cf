"""Turns the supervisor's report of a step into a StepResult, trusting none of it."""

import json
import re
import threading
from collections.abc import Sequence
from typing import Any

from repro_runners.model import Frame, StepResult

from .allowance import Allowance, Exhausted, Reservation
from .channel import StepReport

_STACK_LINE = re.compile(r'^  File "([^"\n]{1,300})", line (\d{1,9}) in ([^\n]{1,300})$', re.MULTILINE)
_STRING = re.compile(rb'"(?:[^"\\]++|\\.)*+"')
_TEXT_RECORD = re.compile(rb'\{"kind": "text", "id": "\w{1,64}", "text": %s\}\n' % _STRING.pattern)
_FATAL_SIGNALS = {
    "Segmentation fault": "SIGSEGV", "Aborted": "SIGABRT", "Bus error": "SIGBUS", "Illegal instruction": "SIGILL",
    "Floating": "SIGFPE",
}  # fmt: skip
_MAX_PASSES = 50_000
_MAX_RECORD_BYTES = 16 << 20
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)
# Decoding needs room beyond what is kept, so trials that run at once take turns.
_reading = threading.Lock()


def read_step(report: StepReport, private_paths: Sequence[str], allowance: Allowance) -> StepResult:
    with _reading:
        claim = allowance.claim()
        try:
            result = _Reader(report, private_paths, claim).result()
        except Exhausted:
            result = StepResult(ending="limit", detail="output")
        except _MALFORMED:
            result = StepResult(ending="limit", detail="malformed records from the sandbox")
        else:
            claim.hold_for(result)
            return result
        claim.release()
        return result


class _Reader:
    def __init__(self, report: StepReport, private_paths: Sequence[str], claim: Reservation) -> None:
        self._report, self._private_paths, self._claim = report, private_paths, claim

    def result(self) -> StepResult:
        fields = self._parse(self._public(self._report.part("summary").read()))
        for name in ("stdout", "stderr", "piped"):
            if name in self._report.parts:
                fields[name] = self._claim.keep(self._text(name))
        # A process that was killed or could not start may show as any fault, and none of them is the compiler's.
        reached = self._report.limit_reached
        if reached == "memory" or (reached and fields["ending"] != "ok"):
            fields.update(ending="limit", detail=reached)
        dump = self._text("stack")
        # A script that turns faulthandler on for itself, as pytest does, sends the dump to standard error.
        moved = fields.get("stderr", "").rpartition("Fatal Python error")[2] if fields["ending"] == "signal" else ""
        fields.update(self._records(), stack=_stack(dump or moved))
        return StepResult(**fields | _lost_in_background(fields, dump))

    def _records(self) -> dict[str, Any]:
        records, file = _Records(), self._report.part("records")
        while line := file.readline(_MAX_RECORD_BYTES):
            if len(line) == _MAX_RECORD_BYTES:
                raise Exhausted
            line = self._public(line)
            try:
                if _TEXT_RECORD.fullmatch(line):
                    self._claim.spend(200)
                    self._claim.expect(line)
                    record = _decode(line)
                    record["text"] = self._claim.keep(record["text"])
                else:
                    record = self._parse(line)
            except ValueError:
                continue  # cut short by a crash
            records.add(record)
        return records.fields()

    def _parse(self, line: bytes) -> Any:
        """Pays first for the objects that the line could become."""
        objects = 600 * line.count(b"{") + 80 * (line.count(b"[") + line.count(b","))
        self._claim.spend(200 + 4 * len(line) + objects)
        return _decode(line)

    def _text(self, name: str) -> str:
        raw = self._public(self._report.part(name).read())
        self._claim.expect(raw)
        return raw.decode(errors="replace")

    def _public(self, raw: bytes) -> bytes:
        for path in self._private_paths:
            raw = raw.replace(path.encode(), b"/python")
        return raw


class _Records:
    """Folds the probe's records, which are written as things happen because passes segfault."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._stages: list[dict[str, Any]] = []
        self._passes: dict[str, dict[str, Any]] = {}
        self._parents: dict[str, str | None] = {}
        self._executed: dict[tuple[str, str, int], list[int]] = {}
        self._operations: list[object] = []
        self._native_stack: list[object] = []
        self._reads: dict[str, None] = {}
        self._notes: set[str] = set()
        self._error: object = None

    def add(self, record: Any) -> None:
        match record:
            case {"kind": "text", "id": key, "text": text}:
                self._texts[key] = text
            case {"kind": "stage", "name": name, "ir": key}:
                self._stages.append({"name": name, "text": self._texts[key]})
            case {"kind": "enter", "run": run, "name": name, "ir": key, "complaint": complaint}:
                self._parents[run] = record["parent"]
                if len(self._passes) < _MAX_PASSES:
                    self._passes[run] = {"name": name, "before": self._texts.get(key), "complaint_before": complaint}
                    self._passes[run]["function"] = record.get("function", "")
            case {"kind": "leave", "run": run, "ir": key, "complaint": complaint} if run in self._passes:
                self._passes[run].update(finished=True, after=self._texts.get(key), complaint_after=complaint)
            case {"kind": "code", "run": run, "file": file, "line": line, "function": function} if run in self._passes:
                self._passes[run]["code"] = {"file": file, "line": line, "function": function}
            case {"kind": "raise", "run": run, "error": error} if run in self._passes:
                self._passes[run]["error"] = error
            case {"kind": "error", "error": error}:
                self._error = self._error or error
            case {"kind": "ran", "file": file, "function": function, "start": start, "lines": lines}:
                self._executed.setdefault((file, function, start), []).extend(lines)
            case {"kind": "operation", "operation": operation}:
                self._operations.append(operation)
            case {"kind": "native", "library": library, "offset": offset}:
                self._native_stack.append((library, offset))
            case {"kind": "read", "site": site}:
                self._reads[site] = None
            case {"kind": "note", "name": name}:
                self._notes.add(name)

    def fields(self) -> dict[str, Any]:
        # A pass may call others on side modules. A pipeline's result is that of the last pass in it.
        for run, parent in self._parents.items():
            if run in self._passes and parent in self._passes:
                self._passes[parent]["is_pipeline"] = self._passes[run].get("after") == self._passes[parent].get(
                    "after"
                )
        for run, parent in self._parents.items():
            if run in self._passes and (outer := self._passes.get(parent or "")):
                self._passes[run]["is_nested"] = outer.get("is_nested") or not outer["is_pipeline"]
        return {
            "stages": self._stages,
            "passes": list(self._passes.values()),
            "executed": [
                {"file": file, "function": function, "start": start, "lines": lines}
                for (file, function, start), lines in self._executed.items()
            ],
            "operations": self._operations,
            "native_stack": self._native_stack,
            "flag_reads": list(self._reads),
            "notes": self._notes,
            "error": self._error,
        }


def _decode(line: bytes) -> Any:
    record = json.loads(line.decode(errors="replace"))
    if b"\\ud" in line or b"\\uD" in line:
        json.dumps(record, ensure_ascii=False).encode()  # refuses a lone surrogate, which nothing could store or post
    return record


def _lost_in_background(fields: dict[str, Any], dump: str) -> dict[str, str]:
    """A thread or a child process may die while the script ends well. That is a failure all the same."""
    if fields["ending"] != "ok":
        return {}
    if fields["error"]:
        return {"ending": "error", "detail": "an exception that did not end the main process"}
    fatal = (name for words, name in _FATAL_SIGNALS.items() if f"Fatal Python error: {words}" in dump)
    return next(({"ending": "signal", "detail": name} for name in fatal), {})


def _stack(dump: str) -> list[Frame]:
    """The frames in faulthandler's dump, outermost first."""
    frames = [
        # Before Python 3.9, the main script has its path as it was typed.
        Frame(file=file if file[0] in "/<" else f"/work/{file}", line=int(line), function=name)
        for file, line, name in _STACK_LINE.findall(dump)
    ]
    return [frame for frame in reversed(frames) if not frame.file.startswith("/probe/")]
