#!/bin/sh
# Makes the real programs that the tests talk to available: mosquitto with its clients, mediamtx,
# Chromium, promtool, Node-RED, and pysparkplug as a second opinion on Sparkplug payloads.
# What is already there is left alone. All but Debian's packages go to .tools/ in the checkout.
set -eu

checkout=$(cd "$(dirname "$0")/.." && pwd)
tools=$checkout/.tools
PATH=$checkout/.venv/bin:$PATH:/usr/sbin:/usr/local/sbin:$tools/bin:$tools/sbin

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
    # With this file the folder counts as an environment, whatever else is in it.
    mkdir -p "$tools/conda-meta" && touch "$tools/conda-meta/history"
    for conda in micromamba mamba conda; do
        if have $conda; then
            $conda install -q -y -p "$tools" --override-channels -c conda-forge "$@" && return
        fi
    done
    return 1
}

# Unpacked, because installing Debian's package would start a Prometheus server.
unpack_promtool() (
    have apt-get && mkdir -p "$tools/bin" "$tools/deb" && cd "$tools/deb" &&
        { apt-get download -qq promtool || apt-get download -qq prometheus; } 2>/dev/null &&
        dpkg-deb -x ./*.deb . && mv usr/bin/promtool "$tools/bin/" && rm -r "$tools/deb"
)

install_node_red() {
    have npm && npm install --silent --no-audit --no-fund --ignore-scripts \
        --prefix "$tools/npm" node-red@4 &&
        mkdir -p "$tools/bin" && ln -sf ../npm/node_modules/.bin/node-red "$tools/bin/node-red"
}

# Without its dependencies: it asks for an old paho, which decoding does not need.
install_pysparkplug() {
    python3 -m pip install --quiet --no-deps --target "$tools/python" pysparkplug==0.6.1
}

without() { echo "$1 is missing, so the $2 tests will be skipped. $3" >&2; }

# conda first: it needs no root, and Debian's package also starts a broker as a system service.
have_mosquitto || from_conda mosquitto || from_apt mosquitto mosquitto-clients || true
have mediamtx || from_conda mediamtx ||
    without mediamtx RTSP "Install micromamba and run this again, or put mediamtx in $tools/bin."
have chromium || from_apt chromium ||
    without Chromium "console's browser" "On Debian: sudo apt-get install chromium"
have promtool || unpack_promtool || from_conda prometheus ||
    without promtool "metrics format" "It comes with Prometheus; put it in $tools/bin."
have node-red || install_node_red ||
    without Node-RED flow "Install Node.js with npm and run this again."
[ -d "$tools/python/pysparkplug" ] || install_pysparkplug ||
    without pysparkplug Sparkplug "Run this through 'make test', which brings pip."

if ! have_mosquitto; then
    echo "The tests need mosquitto, mosquitto_sub and mosquitto_passwd. On Debian or Ubuntu:" >&2
    echo "    sudo apt-get install mosquitto mosquitto-clients" >&2
    exit 1
fi
