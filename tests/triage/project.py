"""A tiny project under numba's name, with a git history and wheels of its tags, so that a search takes seconds."""

import subprocess

from tests.environments.local_index import LocalIndex

WORKS = "def fold(n):\n    return n\n"
BUGGY = "def fold(n):\n    if n > 2:\n        raise RuntimeError('the folder lost a constant')\n    return n\n"
BROKEN = "def fold(n):\n    raise KeyError('something unrelated')\n"
COMPILES = "import reprobot_probe.records\nreprobot_probe.records.stage('code', 'made')\n"
"""A run in which nothing is compiled is never `not-reproduced`."""
REPORT = """\
numba {version} fails on this.

```python
import numba

small = numba.fold(1)
for extra in range(2):
    print(extra)
numba.fold(3)
```

```
RuntimeError: the folder lost a constant
```
"""


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.git("init", "--initial-branch=main")

    def git(self, *arguments, day="2025-01-01"):
        command = ["git", "-c", "user.name=tests", "-c", "user.email=tests@example.com", "-C", self.folder, *arguments]
        env = {"GIT_COMMITTER_DATE": f"{day}T12:00:00Z", "PATH": "/usr/bin:/bin"}
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout.strip()

    def commit(self, subject, files=None, day="2025-01-01"):
        for name, text in (files or {}).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", ".")
        self.git("commit", "--allow-empty", "-m", subject, day=day)
        return self.git("rev-parse", "HEAD")


class Project(Repository):
    def __init__(self, folder):
        super().__init__(folder)
        self.index, self._month = LocalIndex(), 0
        self.index.publish("scipy", "1.0", "2024-01-01")
        self.commit("Start", {"numba/__init__.py": "from .folding import fold\n", "numba/folding.py": WORKS})

    def change(self, subject, folding=None, **files):
        files = files | ({"numba/folding.py": folding} if folding else {})
        return self.commit(subject, files, f"2025-{max(self._month, 1):02}-15")

    def release(self, version, folding=None):
        self.change(f"Release {version}", folding)
        self.git("tag", version)
        self._month += 1
        files = {f"numba/{path.name}": path.read_text() for path in (self.folder / "numba").iterdir()}
        self.index.publish("numba", version, f"2025-{self._month:02}-01", files=files)

    def releases(self, *foldings):
        """0.50.0, 0.51.0 and so on."""
        for number, folding in enumerate(foldings, 50):
            self.release(f"0.{number}.0", folding)
