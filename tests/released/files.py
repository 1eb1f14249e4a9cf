"""Reads what the release wrote, and says what of it today's code has lost."""

import json
from pathlib import Path

RELEASED = Path(__file__).parent
_SETS = ("complaints", "extras", "notes")


def read(name):
    return json.loads((RELEASED / name).read_bytes())


def message(name):
    return (RELEASED / "messages" / f"{name}.json").read_bytes()


def lost(old, new, path=""):
    """The paths at which the JSON value `new` lacks what `old` holds, or has another type. It may have more keys."""
    if type(old) is not type(new):
        return [path]
    if isinstance(old, dict):
        missing = [f"{path}.{key}" for key in old if key not in new]
        return missing + [place for key in old if key in new for place in lost(old[key], new[key], f"{path}.{key}")]
    if isinstance(old, list) and len(old) == len(new):
        if path.rpartition(".")[2] in _SETS:
            old, new = sorted(old), sorted(new)
        return [place for index, item in enumerate(old) for place in lost(item, new[index], f"{path}[{index}]")]
    return [] if old == new else [path]


def lost_in_loading(written, loaded):
    return lost(json.loads(written), json.loads(loaded.model_dump_json()))
