"""Adopts an operator's virtual environment by reading its files. Nothing of it runs outside the sandbox."""

import json
import re
from dataclasses import dataclass, replace
from pathlib import Path

from repro_runners.environments.index import OLDEST_PYTHON
from repro_runners.environments.manifest import Manifest, installed_packages
from repro_runners.environments.pythons import Python
from repro_runners.environments.uv import site_packages
from repro_runners.model import Script, Step, Trial
from repro_runners.sandbox import Jail

from .builds_file import BadBuild


@dataclass(frozen=True)
class Contents:
    python: Python
    packages: dict[str, str]
    modified: float
    """When a package was last installed or removed."""


def read(venv: Path) -> Contents:
    python = _base_python(venv)
    site = site_packages(python, venv)
    if not site.is_dir():
        raise BadBuild(f"{site} is missing. Make the environment again.")
    for record in site.glob("*.dist-info/direct_url.json"):
        if _is_editable(record):
            name = record.parent.name.partition("-")[0]
            raise BadBuild(f"{venv} has {name} as an editable install, which the sandbox cannot see. Drop the -e.")
    return Contents(python, installed_packages(site), site.stat().st_mtime)


def adopt(venv: Path, shell: Path) -> Manifest:
    """Makes an empty environment at `shell`, into which the folders of `venv` get mounted.

    Its own `bin` stays out: the links there may pass through places that the sandbox does not have.
    """
    contents = read(venv)
    python = contents.python
    borrowed = [path for path in sorted(venv.iterdir()) if path.is_dir() and path.name != "bin"]
    for folder in (shell, shell / "bin", *(shell / path.name for path in borrowed)):
        folder.mkdir(parents=True)
        folder.chmod(0o755)
    for name in ("python", "python3"):
        (shell / "bin" / name).symlink_to(python.executable)
    (shell / "pyvenv.cfg").write_text(f"home = {python.executable.parent}\ninclude-system-site-packages = false\n")
    (shell / "pyvenv.cfg").chmod(0o644)
    return Manifest(python=_with_exact_version(python), packages=contents.packages, borrowed=tuple(borrowed))


def _base_python(venv: Path) -> Python:
    try:
        text = (venv / "pyvenv.cfg").read_text(errors="replace")
    except OSError as error:
        raise BadBuild(f"{venv} has no readable pyvenv.cfg. Name a virtual environment's top folder.") from error
    config = dict(re.findall(r"^\s*([\w-]+)\s*=[ \t]*(.*?)\s*$", text, re.MULTILINE))
    version = re.match(r"3\.(\d+)(\.\d+)?", config.get("version") or config.get("version_info", ""))
    if not version or int(version[1]) < OLDEST_PYTHON or "home" not in config:
        raise BadBuild(f"{venv}/pyvenv.cfg names no Python 3.{OLDEST_PYTHON} or later. Make it again with one.")
    if config.get("include-system-site-packages", "").lower() == "true":
        raise BadBuild(f"{venv} uses the system's packages. Make it again without --system-site-packages.")
    series = f"3.{version[1]}"
    executable = Path(config["home"], f"python{series}").resolve()
    if not executable.is_file():
        raise BadBuild(f"{venv} needs {executable}, which is gone. Install that Python, or make the environment again.")
    return Python(executable, series + (version[2] or ".0"), executable.parent.parent, f"libpython{series}.so.1.0")


def _with_exact_version(python: Python) -> Python:
    """pyvenv.cfg may give only the series, or the version from before an upgrade."""
    step = Step(argv=(python.executable.name, "-c", "import sys; print(*sys.version_info[:3], sep='.', end='')"))
    said = (
        Jail(str(python.executable), python.mounts).run(Trial(script=Script(files={}, steps=(step,)))).steps[0].stdout
    )
    return replace(python, version=said) if re.fullmatch(rf"3\.{python.minor}\.\d+", said) else python


def _is_editable(record: Path) -> bool:
    try:
        return bool(json.loads(record.read_bytes())["dir_info"]["editable"])
    except (OSError, ValueError, KeyError, TypeError):
        return False
