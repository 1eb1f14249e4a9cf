"""A program that lists, solves or installs from a conda channel. An order on stdin gets an answer on stdout, as JSON.

It only downloads, unpacks and links: no link script runs, and neither does the Python that it installs.
"""

import asyncio
import contextlib
import datetime
import functools
import json
import sys
from pathlib import Path
from typing import Any

import rattler
import rattler.networking
from rattler.exceptions import InvalidMatchSpecError, SolverError

_PLATFORMS = [rattler.Subdir.current(), rattler.Subdir("noarch")]
_DAYS_LATER = (0, 7, 30, 90, 180, 365)
"""A pinned or an optional package, or the build for one Python, may reach the channel after torch does."""
_PYTHONS = [f"3.{minor}" for minor in range(8, 30)]


class _ChannelOrder:
    def __init__(self, fields: dict[str, Any]) -> None:
        self._fields = fields
        self._channels = [rattler.Channel(fields["channel"])]
        self._gateway = rattler.Gateway(cache_dir=Path(fields["lists"]), client=_client())

    async def versions(self) -> list[str]:
        return sorted({str(record.version) for record in await self._builds()})

    async def solve(self) -> dict[str, str]:
        return _versions_in(await self._solution())

    async def install(self) -> dict[str, str]:
        records = await self._solution()
        # Environments link to the cache's files, so damage to one of them is damage to the cache.
        cache = rattler.PackageCache.new_layered(
            [self._fields["packages"]], validation_mode=rattler.ValidationMode.full()
        )
        await rattler.install(
            records,
            self._fields["prefix"],
            installed_packages=[],  # an attempt that failed may have left some
            alternative_target_prefix="/env",
            execute_link_scripts=False,
            package_cache=cache,
            config=rattler.Config.from_toml("allow-ref-links = false"),  # eviction cannot see what clones share
            client=_client(),
            show_progress=False,
        )
        return _versions_in(records)

    async def _builds(self) -> list[rattler.RepoDataRecord]:
        found = await self._gateway.query(
            self._channels, _PLATFORMS, [self._fields["spec"]], recursive=False, channel_relations="disabled"
        )
        return [record for records in found for record in records]

    async def _solution(self) -> list[rattler.RepoDataRecord]:
        """For the best Python that has one, as of the earliest day that has one."""
        released = datetime.date.fromisoformat(self._fields["day"])
        built = [record.timestamp.date() for record in await self._builds() if record.timestamp]
        first_day = max(released, min(built, default=released))
        python, undated = await self._best_python()
        for days in _DAYS_LATER:
            with contextlib.suppress(SolverError):
                return await self._solve(python, first_day + datetime.timedelta(days))
        return undated

    async def _best_python(self) -> tuple[str, list[rattler.RepoDataRecord]]:
        """Older ones come before newer: a release is built for a new Python before its compiler supports that."""
        newer = _PYTHONS.index(self._fields["usual_python"]) + 1
        usual_first = [*reversed(_PYTHONS[:newer]), *_PYTHONS[newer:]]
        await self._solve("*", None)  # if no Python will do, this says why
        for python in sorted(usual_first, key=lambda series: series != self._fields["python"]):
            with contextlib.suppress(SolverError):
                return f"{python}.*", await self._solve(f"{python}.*", None)
        raise SolverError("no build is for Python 3.8 or later")

    async def _solve(self, python: str, day: datetime.date | None) -> list[rattler.RepoDataRecord]:
        return await rattler.solve(
            self._channels,
            [self._fields["spec"], f"python {python}", *self._fields["others"]],
            gateway=self._gateway,
            platforms=_PLATFORMS,
            constraints=self._fields["limits"],
            virtual_packages=_machine(),
            exclude_newer=datetime.datetime.combine(day, datetime.time.max, datetime.UTC) if day else None,
            timestamp_policy="allow-missing",
            channel_relations="disabled",
        )


def _client() -> rattler.Client:
    return rattler.Client([rattler.networking.RetryMiddleware()])


@functools.cache
def _machine() -> list[rattler.GenericVirtualPackage]:
    """As if it had no GPU, so that no dependency comes in its CUDA build."""
    found = (package.into_generic() for package in rattler.VirtualPackage.detect())
    return [package for package in found if not package.name.normalized.startswith("__cuda")]


def _versions_in(records: list[rattler.RepoDataRecord]) -> dict[str, str]:
    return {record.name.normalized: str(record.version) for record in records}


def _answer(fields: dict[str, Any]) -> dict[str, object]:
    try:
        return {"result": asyncio.run(getattr(_ChannelOrder(fields), fields["action"])())}
    except (SolverError, InvalidMatchSpecError) as error:
        return {"unresolvable": str(error)}
    except Exception as error:  # rattler's errors share no other base
        return {"failure": f"{type(error).__name__}: {error}"}


if __name__ == "__main__":
    print(json.dumps(_answer(json.load(sys.stdin))))
