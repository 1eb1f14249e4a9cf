#!/bin/sh
# Installs or upgrades this checkout in /opt/reprobot, with the versions in uv.lock and the system's Python.
set -eu
cd "$(dirname "$0")/.."
umask 022
prefix=/opt/reprobot

[ -x "$prefix/bin/pip" ] || /usr/bin/python3 -m venv "$prefix"
"$prefix/bin/pip" install --quiet --no-cache-dir "uv==$(sed -n '/^name = "uv"$/{n;s/version = "\(.*\)"/\1/p;}' uv.lock)"
UV_PROJECT_ENVIRONMENT=$prefix "$prefix/bin/uv" sync --locked --no-dev --no-editable --inexact --no-cache --quiet \
    --compile-bytecode --reinstall-package reprobot --python "$prefix/bin/python"
