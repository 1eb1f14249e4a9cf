#!/bin/sh
# Writes .env beside the compose file: the public name, and new passwords for the broker's accounts.
set -eu
cd "$(dirname "$0")"

case ${1-} in
'' | *[!A-Za-z0-9.-]*)
    echo "new-env: give the server's public name, such as bot.example.org" >&2
    exit 2
    ;;
esac
if [ -e .env ]; then
    echo "new-env: $PWD/.env exists already. Edit it, or move it away." >&2
    exit 2
fi

password() {
    od -An -N24 -tx1 /dev/urandom | tr -d ' \n'
}

umask 077
cat >.env <<END
SITE_HOST=$1
REPROBOT_BROKER_SERVER_PASSWORD=$(password)
REPROBOT_BROKER_CPU_PASSWORD=$(password)
REPROBOT_BROKER_GPU_PASSWORD=$(password)
END
