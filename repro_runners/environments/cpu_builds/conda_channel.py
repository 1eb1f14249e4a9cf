"""Installs conda-forge's CPU build of torch, with its own Python, as a prefix that runs at /env."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.version import Version

from repro_runners import stopping
from repro_runners.environments import cpu_torch
from repro_runners.environments.conda_cache import CondaCache
from repro_runners.environments.index import FRESH_SECONDS
from repro_runners.environments.installer import series_of
from repro_runners.environments.manifest import Manifest, installed_packages
from repro_runners.environments.pythons import Python
from repro_runners.environments.request import EnvironmentSpec
from repro_runners.environments.uv import Unresolvable, network_variables, site_packages
from repro_runners.errors import IndexUnreachable
from repro_runners.files.trees import remove_tree
from repro_runners.settings import RunnerSettings

from .offers import Offered, remembered
from .optional import with_what_resolves

_PROGRAM = Path(__file__).with_name("run_rattler.py")
_NAME = "pytorch"
_CPU_VARIANT = "cpu*"
_LIST_SECONDS, _INSTALL_SECONDS = 120, 1800
_DOWN_SECONDS = 300
"""Short, since no source comes after this one."""
# Some builds fail without the first variable, and others do not find sleef.h without the second.
_ACTIVATE = """\
import os; os.environ.setdefault("CONDA_PREFIX", "/env"); os.environ.setdefault("CPLUS_INCLUDE_PATH", "/env/include")
"""
# A wheel has Sleef inside torch's library. Here kernels are not linked with it, so torch would vectorize none.
_SLEEF = "lib/libsleef.so"
_LOAD_SLEEF = f'import ctypes; ctypes.CDLL("/env/{_SLEEF}", ctypes.RTLD_GLOBAL)\n'
_LOGIN = re.compile(r"(?<=://)[^/\s]*@|(?<=/t/)[^/\s]+/")


@dataclass(frozen=True)
class CondaChannel:
    settings: RunnerSettings

    def offered(self, max_age: float = FRESH_SECONDS) -> Offered:
        ask = partial(self._run, "versions", _LIST_SECONDS, spec=f"{_NAME} * {_CPU_VARIANT}")
        return remembered(self.settings.cache_dir, self.settings.conda_channel, ask, max_age, _DOWN_SECONDS)

    def install(self, request: EnvironmentSpec, venv: Path, tied: Mapping[str, Version | None]) -> Manifest:
        solve = partial(self._for_request, "solve", tied=tied)
        request = with_what_resolves(request, self.settings.extra_packages, solve)
        versions: dict[str, str] = self._for_request("install", request, tied, prefix=str(venv))
        remove_tree(venv / "conda-meta")  # it holds the channel's URL, with any password
        series = versions["python"].rpartition(".")[0]
        python = Python(venv / "bin" / f"python{series}", versions["python"], venv)
        hook = site_packages(python, venv) / "conda_prefix.pth"
        hook.write_text(_ACTIVATE + (_LOAD_SLEEF if (venv / _SLEEF).exists() else ""))
        hook.chmod(0o644)
        # Their own metadata has versions such as 2.5.1.post100, which name no release.
        releases = {cpu_torch.NAME: versions[_NAME], **{name: versions[name] for name in tied if name in versions}}
        return Manifest(python=python, packages=installed_packages(site_packages(python, venv)) | releases)

    def _for_request(
        self, action: str, request: EnvironmentSpec, tied: Mapping[str, Version | None], **more: object
    ) -> Any:
        release, usual = request.release, series_of(request.release.day)
        _, *others = map(Requirement, request.requirements(self.settings.extra_packages))
        limits = [f"{name} =={version}" for name, version in request.pins.items()]
        # By its series, since the channel skips some patch releases and builds the one before for the later torch.
        limits += [
            f"{name} {version.major}.{version.minor}.* {_CPU_VARIANT}" if version else f"{name} <0"
            for name, version in tied.items()
        ]
        return self._run(
            action,
            _INSTALL_SECONDS,
            spec=f"{_NAME} =={release.version} {_CPU_VARIANT}",
            others=[f"{other.name} {other.specifier}".strip() for other in others],
            limits=limits,
            day=str(release.day),
            python=request.python,
            usual_python=usual,
            **more,
        )

    def _run(self, action: str, seconds: float, **arguments: object) -> Any:
        """What fails is tried again without the saved lists of packages, which rattler trusts though damaged."""
        cache = CondaCache(self.settings.cache_dir)
        had_lists = cache.lists.exists()
        answer = self._ask_rattler(action, seconds, arguments)
        if "failure" in answer and had_lists:
            cache.discard_lists()
            answer = self._ask_rattler(action, seconds, arguments)
        if "unresolvable" in answer:
            raise Unresolvable(_printable(answer["unresolvable"]))
        if "failure" in answer:
            problem = _printable(answer["failure"])
            raise IndexUnreachable(f"rattler failed ({problem}). Check the network and REPROBOT_CONDA_CHANNEL.")
        return answer["result"]

    def _ask_rattler(self, action: str, seconds: float, arguments: Mapping[str, object]) -> dict[str, Any]:
        """In a process of its own, which a cancel can end and which has none of our variables."""
        cache, rattler = CondaCache(self.settings.cache_dir), importlib.util.find_spec("rattler")
        assert rattler and rattler.origin
        env = network_variables() | {"HOME": str(cache.folder), "PYTHONPATH": str(Path(rattler.origin).parents[1])}
        env |= {"LD_LIBRARY_PATH": path} if (path := os.environ.get("LD_LIBRARY_PATH")) else {}
        # On stdin, because the URL may hold a password and any user can read a command line.
        order = {"action": action, "channel": self.settings.conda_channel, **arguments}
        order |= {"lists": str(cache.lists), "packages": str(cache.packages)}
        command = [sys.executable, "-P", str(_PROGRAM)]
        try:
            with cache.using():
                done = stopping.run(command, seconds, json.dumps(order), env=env, cwd="/", umask=0o022)
        except subprocess.TimeoutExpired as error:
            raise IndexUnreachable(f"The conda channel took over {seconds} s. Check the network.") from error
        try:
            return dict(json.loads(done.stdout))
        except ValueError:
            return {"failure": done.stderr.strip().rpartition("\n")[2]}


def _printable(problem: str) -> str:
    return _LOGIN.sub("", " ".join(problem.split()))[:600]
