#!/bin/sh
# Installs or upgrades reprobot and its two units on Debian or Ubuntu. Run it as root. It starts nothing.
set -eu
cd "$(dirname "$0")/../.."
. scripts/apt.sh

install_packages " bubblewrap ca-certificates ccache g++ git libseccomp2 python3-dev python3-venv"
sh deploy/install-package.sh
sh deploy/allow-bwrap.sh

install -d -m 700 /etc/reprobot
install -D -m 644 deploy/systemd/users.conf /etc/sysusers.d/reprobot.conf
systemd-sysusers reprobot.conf
install -m 644 deploy/systemd/*.service /etc/systemd/system
install -D -m 644 deploy/systemd/hardening.conf /etc/systemd/system/reprobot-.service.d/10-hardening.conf
install -D -m 644 deploy/systemd/gpu.conf /etc/systemd/system/reprobot-worker@gpu.service.d/20-gpu.conf
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
fi
