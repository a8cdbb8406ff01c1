#!/bin/sh
# Makes the real servers that the tests talk to available: mosquitto with its clients, and mediamtx.
# What is already there is left alone. What conda brings goes to .tools/ in the checkout.
set -eu

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$PATH:/usr/sbin:/usr/local/sbin:$tools/bin:$tools/sbin

have() { command -v "$1" >/dev/null 2>&1; }
have_mosquitto() { have mosquitto && have mosquitto_sub && have mosquitto_passwd; }

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else have sudo && sudo -n "$@"; fi
}

from_apt() {
    have apt-get && as_root apt-get update -qq &&
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@"
}

from_conda() {
    action=create
    [ ! -d "$tools/conda-meta" ] || action=install
    for conda in micromamba mamba conda; do
        if have $conda; then
            $conda $action -q -y -p "$tools" --override-channels -c conda-forge "$@" && return
        fi
    done
    return 1
}

# conda first: it needs no root, and Debian's package also starts a broker as a system service.
have_mosquitto || from_conda mosquitto || from_apt mosquitto mosquitto-clients || true
have mediamtx || from_conda mediamtx || true

if ! have mediamtx; then
    echo "mediamtx is missing, so the RTSP tests will be skipped. Install micromamba and run this" >&2
    echo "again, or put the mediamtx program in $tools/bin." >&2
fi
if ! have_mosquitto; then
    echo "The tests need mosquitto, mosquitto_sub and mosquitto_passwd. On Debian or Ubuntu:" >&2
    echo "    sudo apt-get install mosquitto mosquitto-clients" >&2
    exit 1
fi
