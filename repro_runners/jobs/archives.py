"""Reads the Python files out of attached archives. Only the sandbox ever opens one."""

from collections.abc import Sequence

from pydantic import TypeAdapter, ValidationError

from repro_runners.environments.pythons import find_pythons
from repro_runners.files.blobs import BlobStore
from repro_runners.model import Attachment, Script, Step, Trial
from repro_runners.model.base import WorkPath
from repro_runners.sandbox import Jail, Limits
from repro_runners.settings import RunnerSettings

_LIST = """\
import json, pathlib
small = [path for path in sorted(pathlib.Path().glob("[!.]*.py")) if path.is_file() and path.stat().st_size < 100_000]
print(json.dumps({path.name: path.read_text(errors="replace") for path in small[:12]}))
"""


def is_archive(name: str) -> bool:
    return name.endswith((".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz"))


def python_files(attachments: Sequence[Attachment], settings: RunnerSettings) -> dict[str, str]:
    python = find_pythons(settings.cache_dir / "pythons")[0]
    limits = Limits.from_settings(settings)
    blobs = BlobStore(settings.blobs_dir)
    jail = Jail(str(python.executable), python.mounts, limits, blobs=blobs, backend=settings.sandbox)
    # -I, so that a json.py in the archive is listed and not imported.
    script = Script(files={".list": _LIST}, steps=(Step(argv=(python.executable.name, "-I", ".list")),))
    (result,) = jail.run(Trial(script=script, attachments=tuple(attachments))).steps
    try:
        return TypeAdapter(dict[WorkPath, str]).validate_json(result.stdout)
    except ValidationError:
        return {}
