# Functions that the set-up scripts share.

as_root() {
    if [ "$(id -u)" = 0 ]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "setup: run this as root, then try again: $*" >&2
        exit 1
    fi
}

install_packages() {
    [ -n "$1" ] || return 0
    echo "setup: installing system packages:$1"
    as_root apt-get update -qq
    # shellcheck disable=SC2086
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $1
}
