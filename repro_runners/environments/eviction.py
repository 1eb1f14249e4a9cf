"""Keeps the cache within its size limit, least recently used first, sparing whatever is in use."""

import contextlib
import math
import time
from pathlib import Path

from repro_runners.files.locks import locked
from repro_runners.settings import RunnerSettings

from .conda_cache import CondaCache
from .disk_use import DiskUse
from .store import slots
from .uv_cache import UvCache

DAY = 86_400
_BLOB_SECONDS = 7 * DAY
# Blobs have no locks, and a queued job may still need a young one.
_YOUNG_BLOB_SECONDS = DAY


def prune(settings: RunnerSettings, idle_seconds: float = math.inf) -> list[str]:
    """Also removes what has been idle for `idle_seconds`. Returns the names of the environments that went."""
    settings.cache_dir.mkdir(parents=True, exist_ok=True)
    # Two at once would each evict for the same excess.
    with locked(settings.cache_dir / "prune.lock"):
        now = time.time()
        drop_blobs(settings.blobs_dir, max(_YOUNG_BLOB_SECONDS, min(_BLOB_SECONDS, idle_seconds)))
        use = DiskUse(settings)
        if use.total > settings.cache_bytes or idle_seconds < math.inf:
            use.total -= _drop_unlinked(settings.cache_dir)
        removed = []
        for slot in slots(settings.environments_dir):
            last_used, was_built = slot.last_used, slot.folder.exists()
            unwanted = use.total > settings.cache_bytes or last_used <= now - idle_seconds or slot.manifest is None
            if unwanted and slot.remove(min(last_used, now)) and was_built:
                use.forget(slot.folder)
                removed.append(slot.folder.name)
        if removed:
            _drop_unlinked(settings.cache_dir)
        return removed


def _drop_unlinked(cache_dir: Path) -> int:
    return UvCache(cache_dir).drop_unlinked() + CondaCache(cache_dir).drop_unlinked()


def drop_blobs(folder: Path, seconds: float = _BLOB_SECONDS) -> None:
    before = time.time() - seconds
    for blob in folder.glob("*"):
        with contextlib.suppress(FileNotFoundError):
            if blob.is_file() and blob.stat().st_mtime < before:
                blob.unlink()
