#!/bin/sh
# Installs or upgrades drawpoint from the unpacked bundle that holds this script. No network is
# needed, and running it again changes nothing. The config and the state folder are never touched.
set -eu
umask 022

usage() {
    echo "usage: install.sh [--root DIR] [rollback]"
    echo "  rollback    return to the release before this one"
    echo "  --root DIR  install under DIR, without making a user"
}
fail() { echo "install.sh: $*" >&2; exit 1; }

root='' action=install_bundle
while [ $# -gt 0 ]; do
    case $1 in
    --root) root=$(realpath -m "${2:?--root needs a folder}") && shift ;;
    rollback) action=roll_back ;;
    -h | --help) usage && exit ;;
    *) usage >&2 && exit 2 ;;
    esac
    shift
done

bundle=$(cd "$(dirname "$0")" && pwd)
home=$root/opt/drawpoint
units="drawpoint.service drawpoint-console.service"
config=$root/etc/drawpoint/config.yaml
# The service user's home, so that the service and `drawpoint doctor` share Numba's cache.
cache=/var/cache/drawpoint

has_systemd() { [ -d "$root/run/systemd/system" ]; }
release_of() { readlink "$home/$1" || true; }

# By renaming, so that a power cut leaves the old target or the new one.
point() {
    ln -sfn "$2" "$home/$1.new"
    mv -T "$home/$1.new" "$home/$1"
    sync "$home"
}

# Succeeds once the release runs: systemctl waits until the service says that it is ready.
activate() {
    point current "$1"
    for unit in $units; do
        cp "$home/$1/$unit" "$home/unit.new"
        sync "$home/unit.new"
        mv "$home/unit.new" "$root/etc/systemd/system/$unit"
    done
    has_systemd || return 0
    systemctl daemon-reload
    all_started=true
    for unit in $units; do
        if systemctl is-enabled --quiet "$unit" || systemctl is-active --quiet "$unit"; then
            systemctl restart "$unit" || all_started=false
        fi
    done
    $all_started
}

switch_to() {
    old=$(release_of current) older=$(release_of previous)
    "$home/$1/bin/drawpoint" config check "$config" ||
        fail "$1 does not accept the config, so it was not started"
    [ -z "$old" ] || point previous "$old"
    if ! activate "$1"; then
        [ -n "$old" ] || fail "the service did not start; see journalctl -u drawpoint"
        activate "$old" || fail "neither $1 nor $old starts; see journalctl -u drawpoint"
        if [ -n "$older" ]; then point previous "$older"; else rm "$home/previous"; fi
        fail "$1 did not start, so $old is back; see journalctl -u drawpoint"
    fi
    echo "Now at $1."
}

build() {
    read -r arch version <"$bundle/TARGET"
    [ "$(uname -m)" = "$arch" ] || fail "this bundle is for $arch, not $(uname -m)"
    # The system's own first: the service user cannot run a Python in somebody's home.
    python=$(PATH=/usr/bin:/usr/local/bin:$PATH command -v "python$version") ||
        fail "this bundle needs Python $version; make one for this machine with --python"
    rm -rf "$1"
    # Debian leaves pip out of its Python, so the bundle brings its own.
    "$python" -m venv --without-pip "$1"
    "$1/bin/python" "$(echo "$bundle"/wheels/pip-*.whl)/pip" --isolated install --quiet \
        --no-index --no-cache-dir --find-links "$bundle/wheels" 'drawpoint-edge[console]'
    "$1/bin/python" -I -c 'import av, edge.model_file as m; m.load_model()' ||
        fail "the new release cannot load its libraries or its model on this machine"
    cp "$bundle/install.sh" "$bundle"/*.service "$bundle/LICENCES" "$1"
    sync -f "$1"
    touch "$1/complete"
}

# Analyses a test pattern as the service would. That compiles the kernels while the old release
# still measures, and finds a broken one before it is started.
rehearse() {
    echo "Compiling for this machine, which takes a minute or two."
    set -- "$1/bin/python" -I -m edge.service.worker
    [ -n "$root" ] || set -- runuser -u drawpoint -- env -i HOME="$cache" "$@"
    "$@" </dev/null >/dev/null || fail "the new release cannot analyse a picture on this machine"
}

install_bundle() {
    [ -f "$bundle/SHA256SUMS" ] || fail "run this from a bundle; deploy/make_bundle.py makes one"
    (cd "$bundle" && sha256sum --check --quiet SHA256SUMS) || fail "the bundle is damaged"
    wheel=$(basename "$bundle"/wheels/drawpoint_edge-*.whl)
    release=releases/$(echo "$wheel" | cut -d- -f2)-$(sha256sum <"$bundle/SHA256SUMS" | cut -c1-8)
    [ -f "$home/$release/complete" ] || build "$home/$release"

    group=$(id -g)
    if [ -z "$root" ]; then
        group=drawpoint
        id drawpoint >/dev/null 2>&1 || useradd --system --user-group --groups video \
            --home-dir "$cache" --shell /usr/sbin/nologin drawpoint
        for folder in /var/lib/drawpoint "$cache"; do
            [ -d "$folder" ] || install -d -m 750 -o drawpoint -g drawpoint "$folder"
        done
    fi
    [ -d "${config%/*}" ] || install -d -m 750 -g "$group" "${config%/*}"
    for file in "$config" "${config%/*}/console.yaml"; do
        [ -e "$file" ] || install -m 640 -g "$group" "$bundle/${file##*/}" "$file"
    done
    mkdir -p "$root/etc/systemd/system" "$root/usr/local/bin"
    ln -sfn "$home/current/bin/drawpoint" "$root/usr/local/bin/drawpoint"

    if [ "$(release_of current)" = "$release" ] &&
        [ -f "$root/etc/systemd/system/drawpoint.service" ]; then
        echo "Already at $release."
        return
    fi
    rehearse "$home/$release"
    switch_to "$release"
    for folder in "$home"/releases/*; do
        case releases/${folder##*/} in
        "$release" | "$(release_of previous)") ;;
        *) rm -f "$folder/complete" && rm -rf "$folder" ;;
        esac
    done
    [ -n "$old" ] || echo "Next: edit $config, check it with \`sudo -u drawpoint drawpoint doctor\`," \
        "and start with \`sudo systemctl enable --now drawpoint\`."
}

roll_back() {
    [ -L "$home/previous" ] || fail "there is no earlier release"
    switch_to "$(release_of previous)"
}

[ -n "$root" ] || [ "$(id -u)" = 0 ] || fail "run this as root"
mkdir -p "$home"
exec 9>"$home/lock"
flock -n 9 || fail "another install is running"
$action
