"""A project whose fault is in C++, under numba's name, and an operator's command that builds it."""

from tests.triage.project import COMPILES, Project

PYTHON = (
    COMPILES
    + """\
import ctypes, os
_library = ctypes.CDLL(os.path.join(os.path.dirname(__file__), "libfold.so"))
def fold(n):
    if _library.fold(n) != n:
        raise RuntimeError('the folder lost a constant')
    return n
"""
)
RIGHT = 'extern "C" int fold(int n) { return n; }\n'
WRONG = 'extern "C" int fold(int n) { return n > 2 ? 0 : n; }\n'
NO_CPP = "this is no C++ <b>@everyone</b>\n"
BUILD = "c++ -fPIC -c src/fold.cc -o fold.o\nc++ -shared fold.o -o numba/libfold.so\n"


class NativeProject(Project):
    """Its wheels hold Python that acts as the tag's C++ does, so that a release needs no compiler."""

    def __init__(self, folder):
        super().__init__(folder)
        self.builds_file = folder.parent / "builds.toml"
        self.allow_builds()
        self.change("Fold in C++", PYTHON, **{"src/fold.cc": RIGHT, "build.sh": BUILD})

    def allow_builds(self, more=""):
        self.builds_file.write_text(f'[[native]]\ntoolchain = "numba"\ncommand = "sh -e build.sh"\n{more}')

    def native(self, subject, source, **files):
        return self.change(subject, **{"src/fold.cc": source}, **files)

    def release(self, version, folding):
        self.change(f"Release {version}")
        self.git("tag", version)
        self._month += 1
        files = {"numba/__init__.py": "from .folding import fold\n", "numba/folding.py": folding}
        self.index.publish("numba", version, f"2025-{self._month:02}-01", files=files)
