"""Keeps a bare copy of a repository in the cache, for the commits that a bisection or a pull request needs."""

import base64
import hashlib
import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from urllib.parse import urljoin

from repro_runners import stopping
from repro_runners.errors import RunnerError
from repro_runners.files import seals
from repro_runners.files.locks import locked
from repro_runners.files.trees import remove_tree

from .checkout import Checkout, Submodule

MAX_KILOBYTES = 2_000_000
_SECONDS = 1200
_KEPT, _KEPT_SUBMODULES = 8, 64
_NOTHING_IN_THE_BACKGROUND = ("-c", "gc.autoDetach=false", "-c", "maintenance.autoDetach=false")
_NETWORK = ("http_proxy", "https_proxy", "no_proxy", "ssl_cert_file", "ssl_cert_dir", "git_ssl_cainfo", "path")


@dataclass(frozen=True)
class Remote:
    url: str
    kilobytes: int
    token: str = field(repr=False)


def mirror(remote: Remote, revisions: Sequence[str], cache_dir: Path) -> Checkout:
    """With the branches, the tags and `revisions`. Raises RunnerError."""
    root = cache_dir / "repositories"
    root.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = root / f"{hashlib.sha256(remote.url.encode()).hexdigest()[:16]}.git"
    with locked(root / "fetch.lock"):
        if not seals.is_intact(folder):  # git would take a damaged object for a commit that the project lacks
            remove_tree(folder)
        _git(remote, "init", "--bare", "--template=", str(folder))
        refs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*", *revisions)
        try:
            fetch = ("-C", str(folder), *_NOTHING_IN_THE_BACKGROUND, "fetch", "--prune", "--no-recurse-submodules")
            _git(remote, *fetch, "--", remote.url, *refs)
        except RunnerError:
            seals.seal(folder)  # an outage is no reason to fetch it all again
            raise
        seals.seal(folder)
        _keep_latest(folder, _KEPT)
    return Checkout(folder, partial(_submodule, remote.url, cache_dir))


def _submodule(parent_url: str, cache_dir: Path, submodule: Submodule) -> Checkout | None:
    """Only from the parent's own server, and with no token: a pull request may name any URL."""
    url, server = urljoin(f"{parent_url}/", submodule.url), urljoin(parent_url, "/")
    if not re.fullmatch(rf"{re.escape(server)}(?:\w[\w.-]*/)+\w[\w.-]*/?", url, re.ASCII):
        return None
    root = cache_dir / "repositories" / "submodules"
    root.mkdir(exist_ok=True)
    folder = root / f"{hashlib.sha256(f'{url} {submodule.commit}'.encode()).hexdigest()[:16]}.git"
    remote = Remote(url, 0, "")
    with locked(root / "fetch.lock"):
        if not seals.is_intact(folder):
            remove_tree(folder)
            try:
                _git(remote, "init", "--bare", "--template=", str(folder))
                _git(
                    remote,
                    "-C",
                    str(folder),
                    *_NOTHING_IN_THE_BACKGROUND,
                    "fetch",
                    "--depth=1",
                    "--",
                    url,
                    submodule.commit,
                )
            except RunnerError:
                remove_tree(folder)
                return None
            seals.seal(folder)
        _keep_latest(folder, _KEPT_SUBMODULES)
    return Checkout(folder, partial(_submodule, url, cache_dir))


def _keep_latest(used: Path, count: int) -> None:
    used.touch()
    for unused in sorted(used.parent.glob("*.git"), key=lambda path: -path.stat().st_mtime)[count:]:
        remove_tree(unused)


def _git(remote: Remote, *arguments: str) -> None:
    login = base64.b64encode(f"x-access-token:{remote.token}".encode()).decode()
    env = {name: value for name, value in os.environ.items() if name.lower() in _NETWORK}
    if remote.token:  # as variables, because any user can read a command line
        env |= {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": f"http.{remote.url}.extraHeader"}
        env |= {"GIT_CONFIG_VALUE_0": f"Authorization: Basic {login}"}
    env |= {"GIT_ALLOW_PROTOCOL": "https:http", "GIT_TERMINAL_PROMPT": "0"}
    try:
        done = stopping.run(["git", *arguments], _SECONDS, env=env)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RunnerError(f"git could not fetch {remote.url}: {type(error).__name__}. Is it installed?") from None
    if done.returncode:
        raise RunnerError(f"git could not fetch {remote.url}: {done.stderr[-300:].strip()}")
