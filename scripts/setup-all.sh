#!/bin/sh
# Installs the system packages that only the slow tests need.
set -eu
cd "$(dirname "$0")/.."
. scripts/apt.sh

missing=
command -v runsc >/dev/null || missing="$missing runsc"
[ -x /usr/lib/rabbitmq/bin/rabbitmq-server ] || missing="$missing rabbitmq-server"
command -v systemd-analyze >/dev/null || missing="$missing systemd"
command -v debootstrap >/dev/null || [ -x /usr/sbin/debootstrap ] || missing="$missing debootstrap"
command -v caddy >/dev/null || missing="$missing caddy"
command -v chromium >/dev/null || missing="$missing chromium"
install_packages "$missing"

# The tests start their own Caddy. The package starts one too, on every interface.
case $missing in
*caddy*) [ ! -d /run/systemd/system ] || as_root systemctl disable --now caddy ;;
esac
