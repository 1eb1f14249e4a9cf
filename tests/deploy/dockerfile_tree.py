"""Follows the Dockerfile in a debootstrap tree, which needs root but no Docker engine."""

import errno
import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile

import pyseccomp

from tests.deploy.programs import ROOT

CERTIFICATES = "/etc/ssl/certs/ca-certificates.crt"


def instructions():
    text = (ROOT / "deploy/docker/Dockerfile").read_text().replace("\\\n", "")
    return [tuple(line.split(" ", 1)) for line in text.splitlines() if line and not line.startswith("#")]


def context():
    """What .dockerignore lets through."""
    return re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.M)


def copy_context(target):
    for name in context():
        (target / name).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / name).is_dir():
            shutil.copytree(ROOT / name, target / name, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / name, target / name)


def seccomp_profile():
    profile = json.loads((ROOT / "deploy/docker/seccomp.json").read_text())
    actions = {"SCMP_ACT_ALLOW": pyseccomp.ALLOW, "SCMP_ACT_ERRNO": pyseccomp.ERRNO(errno.EPERM)}
    rules = pyseccomp.SyscallFilter(actions[profile["defaultAction"]])
    for rule in profile["syscalls"]:
        for name in rule["names"]:
            rules.add_rule(actions[rule["action"]], name)
    return rules


class Image:
    def __init__(self, tree):
        self.tree, self.user = tree, "0:0"
        self.variables = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin"}
        self.entrypoint = []

    def build(self, **arguments):
        for keyword, rest in instructions():
            match keyword:
                case "FROM":
                    self._bootstrap(re.fullmatch(r"debian:(\w+)-slim", rest)[1])
                case "RUN":
                    self._start(["sh", "-c", rest], check=True)
                case "COPY":
                    copy_context(self.tree / re.fullmatch(r"\. /(\S+)", rest)[1])
                case "ARG" | "ENV":
                    name, value = shlex.split(rest)[0].split("=", 1)
                    self.variables[name] = arguments.get(name, value)
                case "USER":
                    self.user = rest
                case "ENTRYPOINT":
                    self.entrypoint = json.loads(rest)
                case _:
                    assert keyword in ("CMD", "EXPOSE"), f"{keyword} is not followed here"

    def run(self, *arguments, **options):
        """As a worker runs in Compose: under its seccomp profile, and able to write only to /tmp and the cache."""
        cache = self.variables["REPROBOT_CACHE_DIR"]
        with tempfile.TemporaryFile() as rules:
            seccomp_profile().export_bpf(rules)
            rules.seek(0)
            confined = ["--perms", "1777", "--tmpfs", "/tmp", "--bind", f"{self.tree}{cache}", cache]
            confined += ["--remount-ro", "/", "--seccomp", str(rules.fileno())]
            options |= {"capture_output": True, "text": True, "pass_fds": [rules.fileno()]}
            return self._start([*self.entrypoint, *arguments], confined, **options)

    def _bootstrap(self, suite):
        if not self.tree.exists():
            subprocess.run(["debootstrap", "--variant=minbase", suite, self.tree], check=True)
        # The tree trusts what this machine trusts, so that it works behind a proxy that inspects TLS.
        shutil.copy(CERTIFICATES, self.tree / "etc/host-certificates.crt")
        self.variables |= dict.fromkeys(("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"), "/etc/host-certificates.crt")

    def _start(self, command, confined=(), **options):
        # Not chroot, in which the kernel allows no user namespace.
        enter = ["bwrap", "--die-with-parent", "--bind", self.tree, "/", "--dev", "/dev"]
        enter += ["--bind", "/proc", "/proc", "--ro-bind", "/sys", "/sys", "--chdir", "/", "--cap-add", "ALL"]
        user, group = self.user.split(":")
        become = ["setpriv", "--reuid", user, "--regid", group, "--clear-groups", "--inh-caps=-all", "--no-new-privs"]
        proxies = {name: value for name, value in os.environ.items() if name.lower().endswith("_proxy")}
        return subprocess.run([*enter, *confined, *become, *command], env=self.variables | proxies, **options)
