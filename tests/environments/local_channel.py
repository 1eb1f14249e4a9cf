"""A conda channel in a folder, with packages that the tests make."""

import datetime
import hashlib
import io
import json
import sys
import tarfile

SERIES = "{}.{}".format(*sys.version_info)
PLACEHOLDER = "/opt/placeholder"


class LocalChannel:
    def __init__(self, folder):
        self.folder, self.url, self._records = folder / "noarch", folder.as_uri(), {}
        self.folder.mkdir(parents=True)

    def publish(self, name, version, day, depends=(), files=None, build="0"):
        noon = datetime.datetime.fromisoformat(f"{day}T12:00:00Z")
        record = {"name": name, "version": version, "build": build, "build_number": 0, "subdir": "noarch"}
        record |= {"depends": list(depends), "timestamp": int(noon.timestamp() * 1000)}
        content = {path: text.encode() for path, text in (files or {}).items()}
        paths = {"paths_version": 1, "paths": [_entry(path, data) for path, data in content.items()]}
        content |= {"info/index.json": json.dumps(record).encode(), "info/paths.json": json.dumps(paths).encode()}
        file = self.folder / f"{name}-{version}-{build}.tar.bz2"
        with tarfile.open(file, "w:bz2") as archive:
            for path, data in content.items():
                member = tarfile.TarInfo(path)
                member.size, member.mode = len(data), 0o755
                archive.addfile(member, io.BytesIO(data))
        self._records[file.name] = record | {"sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
        (self.folder / "repodata.json").write_text(json.dumps({"packages": self._records}))

    def publish_module(self, name, version, day, depends=(), files=None, build="0", module=None):
        module, site = module or name, f"lib/python{SERIES}/site-packages"
        own = {
            f"{site}/{module}.py": f"version = '{version} {build}'\n",
            f"{site}/{module}-{version}.dist-info/METADATA": f"Name: {module}\nVersion: {version}\n",
        }
        self.publish(name, version, day, ["python", *depends], own | (files or {}), build)


def _entry(path, data):
    entry = {"_path": path, "path_type": "hardlink", "sha256": hashlib.sha256(data).hexdigest()}
    entry |= {"size_in_bytes": len(data)}
    return entry | ({"prefix_placeholder": PLACEHOLDER, "file_mode": "text"} if PLACEHOLDER.encode() in data else {})
