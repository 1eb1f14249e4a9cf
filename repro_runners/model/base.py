"""What every model has in common."""

from pathlib import PurePosixPath
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", populate_by_name=True, defer_build=True)


def is_work_path(path: str) -> bool:
    """Whether `path` names a file under the trial's working folder."""
    parts = PurePosixPath(path).parts
    return bool(parts) and parts[0].strip("/") != "" and ".." not in parts and path.isprintable() and len(path) <= 200


def _work_path(path: str) -> str:
    if not is_work_path(path):
        raise ValueError("must be a relative path inside the working folder")
    return path


WorkPath = Annotated[str, AfterValidator(_work_path)]
VariableName = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")]
PackageName = Annotated[str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9-]{0,63}$")]
VersionText = Annotated[str, StringConstraints(pattern=r"^[0-9][0-9A-Za-z.+]{0,63}$")]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]
SOURCE_PATH = r"^[A-Za-z0-9_]{1,60}(/[A-Za-z0-9_][A-Za-z0-9_.-]{0,80}){1,12}$"
SourcePath = Annotated[str, StringConstraints(pattern=SOURCE_PATH)]
