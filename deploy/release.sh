#!/bin/sh
# Keeps the running release of passby and the one before it, each in an environment of its own.
#   release.sh install WHEELS   from a folder of wheels, with no internet
#   release.sh install PACKAGE  from a wheel, a checkout or a git URL, with internet
#   release.sh rollback         refused if the upgrade has changed a database
#   release.sh rollback --with-data   also puts back the databases from before the upgrade
# A release is installed only after it has run here once. Restart the services afterwards.
# A roll back restarts them itself, and is undone if they do not start.
set -eu
home=${PASSBY_HOME:-/opt/passby}
state=${PASSBY_STATE:-/var/lib/passby}
site=${PASSBY_SITE:-/etc/passby/site.toml}
aside=replaced-$(date -u +%Y%m%dT%H%M%SZ)-$$

fail() {
    echo "passby: $1" >&2
    exit 1
}

point() {
    ln -sfn "$2" "$home/$1.new"
    mv -T "$home/$1.new" "$home/$1"
    sync "$home"
}

services() {
    systemctl "$1" --all 'passby-*'
}

# passby keeps a copy of each database before it changes its format.
copies() {
    [ ! -d "$state" ] || find "$state/" -name '*.db.version-*' ! -name '.*' ! -name '*-wal' ! -name '*-shm'
}

each_copy() {
    copies | while read -r copy; do "$1" "$copy" "${copy%.version-*}"; done
}

is_hub_store() {
    [ "$(dirname "$1")" = "$state" ] && [ "$1" != "$state/centre.db" ]
}

# By hard links, so that a power cut at any moment leaves a database under the usual name.
link_database() {
    rm -f "$2-wal" "$2-shm"
    ln -f "$1" "$2"
    [ ! -e "$1-wal" ] || ln "$1-wal" "$2-wal"
}

put_back() {
    [ ! -e "$2" ] || link_database "$2" "$2.$aside"
    if is_hub_store "$2"; then
        # Unlike a link, this keeps the cursors that subscribers hold valid.
        "$earlier/bin/passby" restore "$site" "$1"
    else
        link_database "$1" "$2"
    fi
}

undo_put_back() {
    [ ! -e "$2.$aside" ] || link_database "$2.$aside" "$2"
    # SQLite can damage a database that is opened by two names.
    for name in "$(dirname "$2")"/*replaced*; do
        [ ! "$name" -ef "$2" ] || rm -f "$name" "$name-wal"
    done
}

delete_copy() {
    rm -f "$1" "$1-wal" "$1-shm"
    # `passby restore` has set it aside too.
    ! is_hub_store "$2" || rm -f "$2.$aside" "$2.$aside-wal"
}

undo_roll_back() {
    services stop
    each_copy undo_put_back
    point current "$later"
    services start || true
    fail "the roll back failed, and is undone. See \`journalctl -u 'passby-*'\`, and take out of $site any setting that the earlier release lacks."
}

roll_back() {
    [ -e "$home/previous" ] || fail "there is no earlier release. Install the one that you want."
    [ "${1:---with-data}" = --with-data ] || fail "rollback takes only --with-data."
    [ -n "$1" ] || [ -z "$(copies)" ] ||
        fail "the earlier release cannot read the upgraded databases, so nothing has changed. Run \`$0 rollback --with-data\`. What was stored since the upgrade is then set aside."
    earlier=$(readlink "$home/previous") later=$(readlink "$home/current")
    services stop
    for lock in "$state"/*.lock "$state"/nodes/*/lock; do
        [ ! -e "$lock" ] || flock -n "$lock" true || {
            services start
            fail "a passby command is using $(dirname "$lock"), so nothing has changed. Stop it first."
        }
    done
    trap undo_roll_back EXIT
    trap 'exit 1' HUP INT TERM
    each_copy put_back
    point current "$earlier"
    services start
    trap - EXIT
    point previous "$later"
    each_copy delete_copy
}

metadata() {
    echo "$1"/lib/*/site-packages/passby-*.dist-info
}

# The hash of each of passby's own files.
contents() {
    grep -v -e '^\.\./' -e '\.pyc,' -e '/direct_url\.json,' "$(metadata "$1")/RECORD"
}

is_older() {
    ! basename -a "$(metadata "$2")" "$(metadata "$1")" | sort -VC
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
    if [ -n "$(copies)" ] && [ -e "$home/current" ] && is_older "$release" "$home/current"; then
        fail "this older release cannot read the upgraded databases, so nothing has changed. Run \`$home/release.sh rollback --with-data\`."
    fi
    sync -f "$release"
    trap - EXIT
    # Installing the same release again must not cost the way back.
    if [ -e "$home/current" ] && [ "$(contents "$release")" != "$(contents "$home/current")" ]; then
        each_copy delete_copy # they are for the release that is about to be deleted
        point previous "$(readlink "$home/current")"
    fi
    point current "$release"
    for old in "$home"/releases/*; do
        [ "$old" = "$release" ] || [ "$old" = "$(readlink "$home/previous")" ] || rm -rf "$old"
    done
}

case "${1:-} $#" in
"install 2") install_release "$2" ;;
"rollback 1" | "rollback 2") roll_back "${2:-}" ;;
*) fail "usage: release.sh install WHEELS|PACKAGE, or release.sh rollback [--with-data]." ;;
esac
"$home/current/bin/passby" --version
