#!/bin/sh
# Installs what reprobot needs on Debian or Ubuntu, and says so. Does nothing where all is in place.
set -eu
cd "$(dirname "$0")/.."
PYTHON=${PYTHON:-python3}
. scripts/apt.sh

if ! "$PYTHON" -c 'import sys; sys.exit(sys.version_info < (3, 11))'; then
    echo "setup: Python 3.11 or later is needed; name one with PYTHON=..." >&2
    exit 1
fi

missing=
"$PYTHON" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
command -v bwrap >/dev/null || missing="$missing bubblewrap"
/sbin/ldconfig -p | grep -q 'libseccomp\.so\.2' || missing="$missing libseccomp2"
# Repros that export a library call the system's compiler inside the sandbox.
command -v g++ >/dev/null || missing="$missing g++"
# Native builds of commits share their objects through it.
command -v ccache >/dev/null || missing="$missing ccache"
# On a GPU, Triton compiles its launchers against Python.h.
if [ -x /usr/bin/python3 ] && [ ! -x /usr/bin/python3-config ]; then missing="$missing python3-dev"; fi
[ -e /etc/ssl/certs/ca-certificates.crt ] || missing="$missing ca-certificates"
install_packages "$missing"

restricted=$(cat /proc/sys/kernel/apparmor_restrict_unprivileged_userns 2>/dev/null || true)
if [ "$restricted" = 1 ] && ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
    as_root sh deploy/allow-bwrap.sh
fi

if [ ! -x .venv/bin/uv ]; then
    echo "setup: creating .venv and installing uv into it"
    "$PYTHON" -m venv .venv
    .venv/bin/pip install --quiet "uv==$(sed -n '/^name = "uv"$/{n;s/version = "\(.*\)"/\1/p;}' uv.lock)"
fi
echo "setup: installing the dependencies in uv.lock into .venv"
.venv/bin/uv sync --locked --quiet --python .venv/bin/python
# uv leaves bytecode to the first import. That may be told not to write any, and the sandbox never can.
.venv/bin/python -m compileall -q bot repro_runners
PYTHONDONTWRITEBYTECODE= .venv/bin/python -c 'import reprobot, bot.cli, bot.service.server'
