#!/bin/sh
# Keeps the running release of passby and the one before it, each in an environment of its own.
#   release.sh install WHEELS   from a folder of wheels, with no internet
#   release.sh install PACKAGE  from a wheel, a checkout or a git URL, with internet
#   release.sh rollback         refused if the earlier release cannot read the databases
#   release.sh rollback --with-data   also puts back the databases from before the upgrade
# A release is used only after it has run here once. Restart the services afterwards.
set -eu
home=${PASSBY_HOME:-/opt/passby}
state=${PASSBY_STATE:-/var/lib/passby}
site=${PASSBY_SITE:-/etc/passby/site.toml}

fail() {
    echo "passby: $1" >&2
    exit 1
}

point() {
    ln -sfn "$2" "$home/$1.new"
    mv -T "$home/$1.new" "$home/$1"
}

switch_to() {
    [ ! -e "$home/current" ] || point previous "$(readlink "$home/current")"
    point current "$1"
    sync "$home"
    "$home/current/bin/passby" --version
}

# passby keeps a copy of each database before it changes its format.
copies() {
    [ ! -d "$state" ] || find "$state/" -name '*.db.version-*' ! -name '.*' ! -name '*-wal' ! -name '*-shm'
}

put_back() {
    db=${1%.version-*}
    case $db in
    "$state"/nodes/*)
        flock -n "$(dirname "$db")/lock" true || fail "a node is running. Stop it first."
        for part in "" -wal; do
            [ ! -e "$db$part" ] || mv "$db$part" "$db.replaced$part"
        done
        rm -f "$db-shm"
        mv "$1" "$db"
        ;;
    *)
        "$home/previous/bin/passby" restore "$site" "$1"
        rm "$1"
        ;;
    esac
}

roll_back() {
    [ -e "$home/previous" ] || fail "there is no earlier release. Install the one that you want."
    [ "${1:---with-data}" = --with-data ] || fail "rollback takes only --with-data."
    [ -n "$1" ] || [ -z "$(copies)" ] ||
        fail "the earlier release cannot read the upgraded databases, so nothing has changed. Stop the services, then run \`$0 rollback --with-data\`. What was stored since the upgrade is then set aside."
    copies | while read -r copy; do put_back "$copy"; done
    switch_to "$(readlink "$home/previous")"
}

install_release() {
    umask 022
    mkdir -p "$home/releases"
    release=$(mktemp -d "$home/releases/XXXXXX")
    trap 'rm -rf "$release"' EXIT
    chmod 755 "$release"
    python3 -m venv --without-pip "$release"
    if ls "$1"/passby-*.whl >/dev/null 2>&1; then
        set -- --no-index --find-links "$1" "passby${PASSBY_EXTRAS:-}"
    fi
    python3 -m pip --python "$release" install --quiet --no-cache-dir "$@" ||
        fail "pip could not install it, so nothing has changed. Check the disk, and that the wheels suit $(python3 -V)."
    # Some wheels use instructions that a small board lacks, and fail only when loaded.
    "$release/bin/python" -I -c 'import central_hub.daemon, edge_node.daemon' ||
        fail "the new release does not run on this board, so nothing has changed. Use other wheels."
    sync -f "$release"
    trap - EXIT
    # They are for the release that is about to be deleted.
    copies | while read -r copy; do rm "$copy"; done
    switch_to "$release"
    for old in "$home"/releases/*; do
        [ "$old" = "$release" ] || [ "$old" = "$(readlink "$home/previous")" ] || rm -rf "$old"
    done
}

case "${1:-} $#" in
"install 2") install_release "$2" ;;
"rollback 1" | "rollback 2") roll_back "${2:-}" ;;
*) fail "usage: release.sh install WHEELS|PACKAGE, or release.sh rollback [--with-data]." ;;
esac
