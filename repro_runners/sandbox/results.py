"""Turns the supervisor's line for a step into a StepResult, trusting none of it."""

import json
import re
from collections.abc import Sequence
from typing import Any

from ..model import Frame, StepResult

_STACK_LINE = re.compile(r'^  File "([^"\n]{1,300})", line (\d{1,9}) in ([^\n]{1,300})$', re.MULTILINE)
_MAX_PASSES = 50_000
_MALFORMED = (ValueError, TypeError, KeyError, AttributeError, RecursionError)


def read_step(line: bytes, private_paths: Sequence[str] = ()) -> StepResult:
    for path in private_paths:
        line = line.replace(path.encode(), b"/python")
    try:
        fields = json.loads(line)
        records = _Records()
        for record in fields.pop("records").split("\n"):
            records.add(record)
        return StepResult(**{**fields, **records.fields(), "stack": _stack(fields["stack"])})
    except _MALFORMED:
        return StepResult(ending="limit", detail="malformed records from the sandbox")


class _Records:
    """Folds the probe's records, which are written as things happen because passes segfault."""

    def __init__(self) -> None:
        self._texts: dict[str, str] = {}
        self._stages: list[dict[str, Any]] = []
        self._passes: dict[str, dict[str, Any]] = {}
        self._parents: dict[str, str | None] = {}
        self._reads: dict[str, None] = {}
        self._notes: set[str] = set()
        self._error: object = None

    def add(self, line: str) -> None:
        try:
            record = json.loads(line)
        except ValueError:
            return  # cut short by a crash or by the size limit
        match record:
            case {"kind": "text", "id": key, "text": text}:
                self._texts[key] = text
            case {"kind": "stage", "name": name, "ir": key}:
                self._stages.append({"name": name, "text": self._texts[key]})
            case {"kind": "enter", "run": run, "name": name, "ir": key, "complaint": complaint}:
                self._parents[run] = record["parent"]
                if len(self._passes) < _MAX_PASSES:
                    self._passes[run] = {"name": name, "before": self._texts.get(key), "complaint_before": complaint}
            case {"kind": "leave", "run": run, "ir": key, "complaint": complaint} if run in self._passes:
                self._passes[run].update(finished=True, after=self._texts.get(key), complaint_after=complaint)
            case {"kind": "raise", "run": run, "error": error} if run in self._passes:
                self._passes[run]["error"] = error
            case {"kind": "error", "error": error}:
                self._error = self._error or error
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
        return {
            "stages": self._stages,
            "passes": list(self._passes.values()),
            "flag_reads": list(self._reads),
            "notes": self._notes,
            "error": self._error,
        }


def _stack(dump: str) -> list[Frame]:
    """The frames in faulthandler's dump, outermost first."""
    frames = [Frame(file=file, line=int(line), function=name) for file, line, name in _STACK_LINE.findall(dump)]
    return [frame for frame in reversed(frames) if not frame.file.startswith("/probe/")]
