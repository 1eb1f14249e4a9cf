"""Writes a witness as a pytest file that needs nothing of the bot."""

from repro_runners.model import Script, Witness
from repro_runners.scripts.source import quoted
from repro_runners.symptoms import restore
from repro_runners.toolchains import Toolchain

_RUN = '''\
def run(folder, *steps):
    """Each step is a fresh process, since flags are read at import. The first starts with empty caches."""
    shutil.rmtree(folder)
    folder.mkdir()
    for files, variables, arguments in steps:
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        env = {{**os.environ, "HOME": str(folder), "TMPDIR": str(folder), "XDG_CACHE_HOME": str(folder), **variables}}
        command = [sys.executable, *arguments]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout={seconds:g})
    return done
'''


def write_test(witness: Witness, script: Script, toolchain: Toolchain) -> str | None:
    """None for a repro that needs more than Python files and commands, or a symptom that only the probe can see."""
    is_plain = all(step.is_python and step.cwd == "." and not step.redirect for step in script.steps)
    words = (word for step in script.steps for word in (*step.argv, *step.env.values()))
    is_plain = is_plain and not any("$" in word or word.startswith("~") for word in words)
    writer = _Writer()
    checks = (
        restore(witness, toolchain).test_lines(script, writer.run) if is_plain and not witness.repro.attachments else []
    )
    if not checks:
        return None
    modules = ["os", *(["re"] if any("re.sub" in line for line in checks) else []), "shutil", "subprocess", "sys"]
    imports = "\n".join(f"import {module}" for module in modules)
    constants = "\n".join(f"{name} = {quoted(text)}" for text, name in writer.texts.items())
    test = "\n    ".join(["def test_repro(tmp_path):", *checks])
    return f"{imports}\n\n{constants}\n\n\n{_RUN.format(seconds=witness.seconds)}\n\n{test}\n"


class _Writer:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}

    def run(self, script: Script) -> str:
        steps = []
        for index, step in enumerate(script.steps):
            files = script.files | step.writes if index == 0 else step.writes
            named = ", ".join(f"{name!r}: {self._constant(text)}" for name, text in files.items())
            steps.append(f"({{{named}}}, {step.env!r}, {list(step.argv[1:])!r})")
        return f"run(tmp_path, {', '.join(steps)})"

    def _constant(self, text: str) -> str:
        return self.texts.setdefault(text, f"SCRIPT_{len(self.texts) + 1}" if self.texts else "SCRIPT")
