"""Files that travel beside a job, stored by their hash."""

import hashlib
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class BlobStore:
    folder: Path

    def put(self, content: bytes) -> str:
        digest = hashlib.sha256(content).hexdigest()
        self.folder.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=self.folder, delete=False) as partial:
            partial.write(content)
        Path(partial.name).replace(self.path(digest))
        return digest

    def path(self, digest: str) -> Path:
        return self.folder / digest
