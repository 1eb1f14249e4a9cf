#!/bin/sh
# Installs the system packages that only the slow tests need.
set -eu
cd "$(dirname "$0")/.."
. scripts/apt.sh

missing=
command -v runsc >/dev/null || missing="$missing runsc"
[ -x /usr/lib/rabbitmq/bin/rabbitmq-server ] || missing="$missing rabbitmq-server"
command -v systemd-analyze >/dev/null || missing="$missing systemd"
install_packages "$missing"
