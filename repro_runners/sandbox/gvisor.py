"""Builds the command line that confines a process under gVisor, whose own kernel answers the system calls.

runsc itself runs in bubblewrap, which lays out the files, keeps them read-only and takes runsc's state away with it.
"""

import json
from collections.abc import Sequence
from pathlib import Path

from . import bubblewrap
from .limits import MB, SCRATCH, Limits, Mount

OWN_MEMORY_MB = 64
_OWN_TASKS = 64
_TASKS_FOR_EACH = 3
"""On the host, a process of the jail costs stubs and the threads that trace them."""

_SPARE_TASKS = 512
"""gVisor crashes when it is refused a task, so a guard, which can say why, should stop it before RLIMIT_NPROC does."""

_ROOT = "/jail"
_NEW_USER_NAMESPACE = 0x10000000


def configuration(command: Sequence[str], limits: Limits) -> bytes:
    """The container, by the OCI runtime specification."""
    options = [f"size={limits.disk_mb * MB}", "mode=1777"]
    scratch = [{"destination": folder, "type": "tmpfs", "source": "tmpfs", "options": options} for folder in SCRATCH]
    rlimits = {"RLIMIT_FSIZE": limits.disk_mb * MB, "RLIMIT_CORE": 0}
    nesting = {"index": 0, "op": "SCMP_CMP_MASKED_EQ", "value": _NEW_USER_NAMESPACE, "valueTwo": _NEW_USER_NAMESPACE}
    container = {
        "ociVersion": "1.0.0",
        "hostname": "sandbox",
        "root": {"path": _ROOT},
        "mounts": [{"destination": "/proc", "type": "proc"}, *scratch],
        "process": {
            "args": list(command),
            "cwd": "/work",
            # Rootless runsc shows our own user's files as those of user 0. That user has no capabilities here.
            "user": {"uid": 0, "gid": 0},
            "capabilities": {},
            "noNewPrivileges": True,
            "rlimits": [{"type": name, "soft": value, "hard": value} for name, value in rlimits.items()],
        },
        "linux": {
            "namespaces": [{"type": name} for name in ("pid", "network", "ipc", "uts", "mount")],
            "seccomp": {
                "defaultAction": "SCMP_ACT_ALLOW",
                "syscalls": [
                    {
                        "names": ["unshare", "setns", "mount", "ptrace", "process_vm_readv", "process_vm_writev"],
                        "action": "SCMP_ACT_ERRNO",
                    },
                    {"names": ["clone"], "action": "SCMP_ACT_ERRNO", "args": [nesting]},
                ],
            },
        },
    }
    return json.dumps(container).encode()


def confine(mounts: Sequence[Mount], limits: Limits, configuration_fd: int) -> list[str]:
    runsc = Mount(Path(bubblewrap.tool("runsc")), "/runsc")
    root = ["--tmpfs", _ROOT, *bubblewrap.system_binds(_ROOT), *bubblewrap.mount_binds(mounts, _ROOT)]
    for folder in ("/proc", "/dev", *SCRATCH):
        root += ["--dir", _ROOT + folder]
    arguments = [
        *bubblewrap.system_binds(), *bubblewrap.mount_binds([runsc]), "--proc", "/proc", "--dev", "/dev",
        "--dir", "/tmp", *root, "--remount-ro", _ROOT, "--file", str(configuration_fd), "/bundle/config.json",
        bubblewrap.tool("prlimit"), f"--nproc={host_tasks(limits) + _SPARE_TASKS}", "--core=0", "--",
        runsc.target, "--rootless", "--network=none", "--ignore-cgroups", "--oci-seccomp", "--root=/tmp/state",
        "--overlay2=none", "run", "--bundle=/bundle", "trial",
    ]  # fmt: skip
    return bubblewrap.unshared(arguments, [*mounts, runsc])


def host_tasks(limits: Limits) -> int:
    return _OWN_TASKS + _TASKS_FOR_EACH * limits.processes
