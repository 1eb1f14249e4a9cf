"""Remembers what a source has, and that it did not answer, so that no job waits for one that is down."""

import hashlib
import time
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError

from repro_runners.errors import IndexUnreachable
from repro_runners.files import checked
from repro_runners.model import Frozen


class Offered(Frozen):
    names: tuple[str, ...] = ()
    """Of files or of versions."""
    problem: str | None = None
    """Why the last look failed. What was seen before still stands, since its environments may be in the cache."""


def remembered(cache_dir: Path, url: str, ask: Callable[[], list[str]], max_age: float, down_age: float) -> Offered:
    """Asks again after `max_age` seconds, or after `down_age` if that is sooner and the source was down."""
    path = cache_dir / "index" / f"cpu-{hashlib.sha256(url.encode()).hexdigest()[:12]}.json.gz"
    before = _read(path)
    if before:
        is_offline = max_age == float("inf")
        limit = min(max_age, down_age) if before.problem and not is_offline else max_age
        if time.time() - path.stat().st_mtime <= limit:
            return before
    try:
        answer = Offered(names=tuple(ask()))
    except IndexUnreachable as error:
        answer = Offered(names=before.names if before else (), problem=str(error))
    checked.keep(path, answer.model_dump_json().encode())
    return answer


def _read(path: Path) -> Offered | None:
    try:
        return Offered.model_validate_json(checked.kept(path) or b"")
    except ValidationError:
        return None
