"""Builds the bubblewrap command line that confines a process."""

import os
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from ..errors import SandboxUnavailable

NOBODY = 65534
SYSTEM_PATH = "/usr/bin:/bin:/usr/sbin:/sbin"
SCRATCH = ("/work", "/home/repro", "/tmp", "/dev/shm", "/run/probe")
# /usr/local and /opt stay out: a system CUDA there would be loaded in place of the environment's.
_SYSTEM = (
    "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/include", "/bin", "/lib", "/lib64",
    "/etc/alternatives", "/etc/ld.so.cache", "/sys/devices/system/cpu",
)  # fmt: skip
_MB = 1 << 20


@dataclass(frozen=True)
class Limits:
    memory_mb: int = 8192
    disk_mb: int = 1024
    """For each scratch folder."""
    processes: int = 512
    """Threads count too."""
    output_bytes: int = 16 * _MB
    """For each stream of each step."""
    record_bytes: int = 48 * _MB


@dataclass(frozen=True)
class Mount:
    source: Path
    target: str
    writable: bool = False
    device: bool = False


def confine(command: Sequence[str], mounts: Sequence[Mount], limits: Limits) -> list[str]:
    """The command line that runs `command` with no network, no variables and no files but `mounts`."""
    as_root = os.geteuid() == 0
    sources = [Path(mount.target) if as_root else mount.source for mount in mounts]
    jail = [
        _tool("bwrap"), "--unshare-all", "--unshare-user", "--disable-userns", "--die-with-parent", "--new-session",
        "--clearenv", "--cap-drop", "ALL", "--uid", str(NOBODY), "--gid", str(NOBODY), "--hostname", "sandbox",
        *_system_binds(), "--proc", "/proc", "--dev", "/dev", *_binds(zip(sources, mounts, strict=True)),
    ]  # fmt: skip
    for folder in SCRATCH:
        jail += ["--size", str(limits.disk_mb * _MB), "--tmpfs", folder]
    jail += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/work"]
    # RLIMIT_DATA, not RLIMIT_AS: compilers and CUDA reserve far more address space than they use.
    jail += [
        _tool("prlimit"), f"--nproc={limits.processes}", f"--data={limits.memory_mb * _MB}",
        f"--fsize={limits.disk_mb * _MB}", "--core=0", "--", *command,
    ]  # fmt: skip
    return [*_leave_root(mounts), *jail] if as_root else jail


def hand_over(folder: Path) -> None:
    """Lets the jail's user write to `folder`."""
    if os.geteuid() == 0:
        os.chown(folder, NOBODY, NOBODY)


def check() -> None:
    """Raises SandboxUnavailable, with the mend, unless a jail can be started here."""
    done = subprocess.run(confine(["/usr/bin/true"], [], Limits()), env={}, capture_output=True, text=True)
    if done.returncode:
        raise unavailable(done.stderr)


def unavailable(stderr: str) -> SandboxUnavailable:
    problem = " ".join(stderr.split())[-300:] or "it printed nothing"
    if "Unknown option" in problem:
        mend = "Install bubblewrap 0.8 or later: sudo apt-get install --only-upgrade bubblewrap"
    elif _kernel_setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
        mend = "AppArmor denies it user namespaces. `make setup` installs deploy/bwrap.apparmor, which allows them"
    elif _kernel_setting("kernel/unprivileged_userns_clone") == "0":
        mend = "Run: sudo sysctl kernel.unprivileged_userns_clone=1"
    elif _kernel_setting("user/max_user_namespaces") == "0":
        mend = "Run: sudo sysctl user.max_user_namespaces=15000"
    else:
        mend = (
            "It needs user namespaces, and reprobot's files readable by all (chmod -R a+rX). A container needs: "
            "--security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined"
        )
    return SandboxUnavailable(f"The sandbox cannot start ({problem}). {mend}")


def _leave_root(mounts: Sequence[Mount]) -> list[str]:
    # A user namespace made by root is still root outside, where RLIMIT_NPROC does not hold. So an outer jail
    # makes the mounts reachable, and a real user starts the inner one.
    return [
        _tool("bwrap"), "--die-with-parent", "--unshare-pid", *_system_binds(),
        "--bind", "/proc", "/proc", "--dev", "/dev", *_binds((mount.source, mount) for mount in mounts),
        "--dir", "/tmp", "--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID",
        # Without CAP_KILL, root's death signal cannot reach the processes of another user.
        "--cap-add", "CAP_KILL",
        _tool("setpriv"), "--reuid", str(NOBODY), "--regid", str(NOBODY), "--clear-groups", "--inh-caps=-all",
    ]  # fmt: skip


def _system_binds() -> list[str]:
    paths = [Path(name) for name in _SYSTEM]
    arguments = _binds((path, Mount(path, str(path))) for path in paths if path.exists() and not path.is_symlink())
    for link in filter(Path.is_symlink, paths):
        arguments += ["--symlink", os.readlink(link), str(link)]
    return arguments


def _binds(mounts: Iterable[tuple[Path, Mount]]) -> list[str]:
    arguments = []
    for source, mount in mounts:
        # bubblewrap would make missing parents with mode 700.
        for parent in reversed(PurePosixPath(mount.target).parents[:-1]):
            arguments += ["--perms", "0755", "--dir", str(parent)]
        arguments += [
            "--dev-bind" if mount.device else "--bind" if mount.writable else "--ro-bind",
            str(source),
            mount.target,
        ]
    return arguments


def _tool(name: str) -> str:
    if path := shutil.which(name, path=SYSTEM_PATH):
        return path
    package = "bubblewrap" if name == "bwrap" else "util-linux"
    raise SandboxUnavailable(f"The sandbox needs {name}. Run: sudo apt-get install {package}")


def _kernel_setting(name: str) -> str:
    try:
        return Path("/proc/sys", name).read_text().strip()
    except OSError:
        return ""
