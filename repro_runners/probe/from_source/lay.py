"""Fills /env with a commit's or a working tree's packages, and with links to all else of the release's.

Prints which files came from where.
"""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import json
import os
import py_compile
import shutil
import sys
import sysconfig
import warnings
from pathlib import Path
from typing import Any

from .archives import LIBRARY, files_in, installed_as, unpack

_ENV, _BUILT, _NATIVE = Path("/env"), Path("/built"), Path("/native")
_TOP = _ENV / "lib" / "python{}.{}".format(*sys.version_info)
_BYTECODE = _BUILT / "bytecode"
_FROM_GIT = "_version.py"
"""In a repository it asks git, which is not here."""
_MAX_NAMES = 100


def main(plan: dict[str, Any]) -> None:
    os.umask(0o022)
    sys.pycache_prefix, sys.dont_write_bytecode = str(_BYTECODE), True
    placed = functools.partial(installed_as, packages=plan["packages"])
    packages = sorted({_TOP / "site-packages" / place.split("/")[0] for place in plan["packages"].values()})
    unchanged = {_TOP / placed(name) for name in plan["unchanged"]}
    _remove_all_but(unchanged)
    written = unpack(plan["archive"], _TOP, plan["megabytes"], placed)
    if not any((package / "__init__.py").is_file() for package in packages):
        sys.exit(f"there is no {next(iter(plan['packages']))}/__init__.py")
    own = [path for path in files_in(_TOP) if _fits_this_python(path)]
    own += [link for path in files_in(_NATIVE) if (link := _link(path, _TOP / path.relative_to(_NATIVE)))]
    libraries = [path for path in own if LIBRARY.search(path.name)]
    borrowed = [link for package in packages for link in _borrow(package, libraries, plan["is_built"])]
    _see_through(_ENV, _TOP / "site-packages", but=packages)
    cached = [_BYTECODE / package.relative_to("/") for package in packages]
    _see_through(_BUILT, cached[0].parent, but=cached)
    _compile([path for path in written if path not in borrowed])
    others = [path for path in borrowed if not LIBRARY.search(path.name)]
    composition = {
        "own_files": len(set(own) - set(borrowed)),
        "own_libraries": _names(libraries),
        "wheel_libraries": _names([path for path in borrowed if path not in others]),
        "wheel_files": _names(others),
        "wheel_file_count": len(others),
    }
    print(json.dumps(composition))


def _remove_all_but(unchanged: set[Path]) -> None:
    for path in files_in(_TOP):
        if path.is_symlink() or path not in unchanged:
            path.unlink()
    # An empty folder could still be imported.
    for parent, _, _ in os.walk(_TOP, topdown=False):
        with contextlib.suppress(OSError):
            os.rmdir(parent)


def _fits_this_python(path: Path) -> bool:
    return ".cpython-3" not in path.name or path.name.endswith(sysconfig.get_config_var("EXT_SUFFIX"))


def _borrow(package: Path, libraries: list[Path], is_built: bool) -> list[Path]:
    """The wheel's generated and built files. Its other Python is that of modules which the source no longer has."""
    links, stems = [], {path.name.partition(".")[0] for path in libraries}
    for path in files_in(_released(package)) if package.is_dir() else ():
        link = package / path.relative_to(_released(package))
        if path.name == _FROM_GIT:
            link.unlink(missing_ok=True)
        elif (LIBRARY.search(path.name) and (is_built or path.name.partition(".")[0] in stems)) or (
            path.suffix == ".py" and path.name != "version.py"
        ):
            continue
        links.append(_link(path, link))
    return [link for link in links if link]


def _see_through(top: Path, deepest: Path, but: list[Path]) -> None:
    """Makes the folders from `top` down to `deepest`, each with links to what else the release has there."""
    for folder in [*reversed(deepest.parents), deepest][len(top.parents) :]:
        folder.mkdir(exist_ok=True)
        for path in _released(folder).iterdir() if _released(folder).is_dir() else ():
            link = folder / path.name
            if link in (deepest, *deepest.parents, *but):
                continue
            if link == _ENV / "bin":  # Python finds its environment from where it was started
                shutil.rmtree(link, ignore_errors=True)
                shutil.copytree(path, link, symlinks=True)
            else:
                _link(path, link)


def _released(path: Path) -> Path:
    return Path(f"/release{path}")


def _link(target: Path, link: Path) -> Path | None:
    """Unless something is there."""
    if os.path.lexists(link):
        return None
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(target)
    return link


def _compile(paths: list[Path]) -> None:
    """Without bytecode, each run takes seconds longer."""
    warnings.simplefilter("ignore")
    for path in (path for path in paths if path.suffix == ".py"):
        Path(importlib.util.cache_from_source(str(path))).unlink(missing_ok=True)
        if "tests" not in path.parts:
            py_compile.compile(str(path), quiet=2)


def _names(paths: list[Path]) -> list[str]:
    names = (str(path.relative_to(_TOP)).rpartition("site-packages/")[2] for path in paths)
    return sorted(names)[:_MAX_NAMES]
