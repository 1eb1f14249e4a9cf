"""Drives uv so that it only downloads and unpacks wheels: no package's code runs on the host."""

import datetime
import os
import re
import subprocess
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from uv import find_uv_bin

from repro_runners import stopping
from repro_runners.errors import IndexUnreachable
from repro_runners.files import seals
from repro_runners.files.trees import remove_tree

from .pythons import Python
from .uv_cache import UvCache

_NETWORK_VARIABLES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY")
_COMPILE = ("pip", "compile", "-", "--no-header", "--no-annotate")
_SECONDS = 1800
_REFUSED = re.compile(r"\b(?:401 Unauthorized|403 Forbidden)\b")


class Unresolvable(Exception):
    """No set of wheels meets the request."""


@dataclass(frozen=True)
class Uv:
    cache_dir: Path
    index_url: str
    variables: Mapping[str, str] = field(default_factory=dict)
    is_cached: bool = True

    @property
    def pythons_dir(self) -> Path:
        return self.cache_dir / "pythons"

    def resolve(
        self,
        python: Python,
        wanted: Sequence[str],
        day: datetime.date | None,
        undated: Iterable[str],
        pins: Mapping[str, str],
        forced: bool = False,
        bounds: Sequence[str] = (),
    ) -> list[str]:
        """Exact pins, from what had been published by the end of `day`; the `undated` packages may be later."""
        exempt = [f"--exclude-newer-package={name}=2999-01-01T00:00:00Z" for name in undated]
        command = [*_COMPILE, f"--exclude-newer={day}T23:59:59Z", *exempt] if day else [*_COMPILE]
        # As constraints or overrides, a reporter's pins choose versions and can never add a package.
        exact = [f"{name}=={version}" for name, version in pins.items()]
        limits = {"--override": exact, "--constraint": bounds} if forced else {"--constraint": [*exact, *bounds]}
        with tempfile.TemporaryDirectory() as folder:
            for option, lines in limits.items():
                (file := Path(folder, f"{option[2:]}.txt")).write_text("\n".join(lines))
                command += [option, str(file)]
            return self._run([*command, *self._wheels_for(python)], "\n".join(wanted)).splitlines()

    def resolve_latest(self, python: Python, requirement: str) -> list[str]:
        return self._run([*_COMPILE, *self._wheels_for(python)], requirement).split()

    def newest_version(self, python: Python, package: str) -> str | None:
        """Development versions count, and the index is asked anew."""
        newest = ["--no-deps", "--prerelease=allow", f"--refresh-package={package}"]
        try:
            return self._run([*_COMPILE, *newest, *self._wheels_for(python)], package).partition("==")[2].strip()
        except Unresolvable:
            return None

    def create(self, python: Python, venv: Path) -> None:
        self._run(["venv", "--no-project", "--python", str(python.executable), str(venv)])

    def install(self, python: Python, venv: Path, pins: Sequence[str]) -> None:
        # --target with the base interpreter: asking the environment's own Python would run its .pth files.
        target = ["--no-deps", "--target", str(site_packages(python, venv))]
        self._run(["pip", "install", *target, *self._wheels_for(python), "--", *pins])

    def download_python(self, series: str) -> bool:
        try:
            self._run(["python", "install", "--no-bin", "--install-dir", str(self.pythons_dir), series])
        except IndexUnreachable:
            return False
        for install in self._downloaded_pythons():
            if seals.seal_on(install) is None:
                seals.seal(install)
        return True

    def drop_damaged_pythons(self) -> None:
        """Each is downloaded again when it is needed."""
        for install in self._downloaded_pythons():
            if seals.seal_on(install) is not None and not seals.is_intact(install):
                remove_tree(install)

    def _downloaded_pythons(self) -> list[Path]:
        return [path for path in self.pythons_dir.glob("cpython-*") if path.is_dir() and not path.is_symlink()]

    def _wheels_for(self, python: Python) -> list[str]:
        return ["--python", str(python.executable), "--only-binary", ":all:"]

    def _run(self, arguments: Sequence[str], stdin: str = "") -> str:
        env = network_variables()
        cache = UvCache(self.cache_dir)
        env |= {"PATH": "/usr/bin:/bin", "HOME": str(self.cache_dir), "UV_CACHE_DIR": str(cache.folder)}
        env |= {"UV_LINK_MODE": "hardlink"}  # eviction cannot see what clones share
        # As a variable, because the URL may hold a password and any user can read a command line.
        env |= {"UV_DEFAULT_INDEX": self.index_url, "UV_HTTP_TIMEOUT": "300", **self.variables}
        env |= {"NETRC": os.environ.get("NETRC") or os.path.expanduser("~/.netrc")}  # as for the list of releases
        if not self.is_cached:  # uv then unpacks into a temporary folder, from which it must be able to link
            env |= {"UV_NO_CACHE": "1", "TMPDIR": str(self.cache_dir)}
        command = [find_uv_bin(), "--no-config", "--quiet", "--color=never", *arguments]
        try:
            with cache.using():
                done = stopping.run(command, _SECONDS, stdin, env=env, cwd=self.cache_dir, umask=0o022)
        except subprocess.TimeoutExpired as error:
            raise IndexUnreachable(f"uv did not finish in {_SECONDS} s. Check the network.") from error
        if not done.returncode:
            return done.stdout
        problem = " ".join(done.stderr.split())
        # uv takes an index that refuses it for one without the package, and says so only in a hint.
        if refusal := _REFUSED.search(problem):
            raise IndexUnreachable(f"A package index answered uv with {refusal[0]}. Check its login, or ~/.netrc.")
        if "No solution found" in problem:
            raise Unresolvable(problem)
        raise IndexUnreachable(f"uv failed: {problem[:600]}")


def network_variables() -> dict[str, str]:
    names = [name for upper in _NETWORK_VARIABLES for name in (upper, upper.lower())]
    return {name: os.environ[name] for name in names if name in os.environ}


def site_packages(python: Python, venv: Path) -> Path:
    return venv / "lib" / f"python{python.series}" / "site-packages"
