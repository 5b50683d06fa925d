#!/bin/sh
# Sets up this board from the folder that `passby provision` wrote for it. Run it as root.
#   install.sh WHEELS|PACKAGE   install or upgrade passby, and apply this folder's settings
#   install.sh                  apply this folder's settings only
set -eu
here=$(dirname "$(readlink -f "$0")")

fail() {
    echo "passby: $1" >&2
    exit 1
}

[ -f "$here/board" ] || fail "this is no board's folder. Make one with \`passby provision\`."
[ "$(id -u)" = 0 ] || fail "installing needs root. Run it with sudo."
case "$(dpkg --print-architecture 2>/dev/null)" in
arm64 | amd64) ;;
*) fail "this is not 64-bit Debian or Raspberry Pi OS. Install one, version 12 or later." ;;
esac
# Sets UNIT, PACKAGES, PASSBY_EXTRAS and HUB.
. "$here/board"
# A node on the hub's board keeps its camera when the hub's installer upgrades both.
if [ "$UNIT" = passby-hub ] && ls -d /opt/passby/current/lib/*/site-packages/cv2 >/dev/null 2>&1; then
    PASSBY_EXTRAS='[camera]'
fi
export PASSBY_EXTRAS

# Each has its own settings for the one Mosquitto.
if [ -d "$here/mosquitto" ]; then
    [ "$UNIT" = passby-hub ] && other=passby-collect || other=passby-hub
    [ ! -e "/etc/systemd/system/$other.service" ] ||
        fail "a hub and the centre cannot share a machine, and $other is here. Use another."
fi

# A name such as hub.local needs mDNS, unless this network resolves it already.
mdns_name=
case ${HUB%.local} in
"$HUB" | *.*) ;;
*)
    address=$(getent ahostsv4 "$HUB" | awk '{ print $1; exit }')
    if [ -z "$address" ]; then
        mdns_name=${HUB%.local}
        PACKAGES="$PACKAGES avahi-daemon libnss-mdns"
    elif [ "$UNIT" = passby-hub ] && [ "${address%%.*}" != 127 ] && ! hostname -I | grep -qwF "$address"; then
        fail "$HUB is the name of another computer, at $address. Switch that off, or give [broker] another host and provision again."
    fi
    ;;
esac

missing=
for package in $PACKAGES; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
        missing="$missing $package"
done
if [ -n "$missing" ]; then
    echo "Installing with apt:$missing"
    apt-get update -qq
    # shellcheck disable=SC2086
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
fi

[ $# = 0 ] || sh "$here/release.sh" install "$1"
[ -e /opt/passby/current ] || fail "passby is not installed yet. Name a folder of wheels."
# For rolling back once this folder is gone.
install -m 755 "$here/release.sh" /opt/passby/release.sh
ln -sfn /opt/passby/current/bin/passby /usr/local/bin/passby

id passby >/dev/null 2>&1 ||
    useradd --system --home-dir /var/lib/passby --shell /usr/sbin/nologin --groups audio,dialout passby
install -d -o passby -g passby -m 750 /var/lib/passby

# Only root may change these, and only the one service may read them.
copy_for() {
    install -d "$2"
    cp -R "$here/$1/." "$2"
    chown -R "root:$1" "$2"
    chmod -R u=rwX,g=rX,o= "$2"
}
copy_for passby /etc/passby
ln -sfn /var/lib/passby /etc/passby/state
services="chrony $UNIT"
if [ -d "$here/mosquitto" ]; then
    copy_for mosquitto /etc/mosquitto/passby
    # Mosquitto warns that it will refuse these two unless they are its own.
    chown mosquitto /etc/mosquitto/passby/passwords /etc/mosquitto/passby/acl
    ln -sfn /etc/mosquitto/passby/passby.conf /etc/mosquitto/conf.d/passby.conf
    services="mosquitto $services"
fi
if [ -n "$mdns_name" ]; then
    [ "$UNIT" != passby-hub ] || sed -i -e '/^host-name *=/d' -e "/^\[server\]/a host-name=$mdns_name" /etc/avahi/avahi-daemon.conf
    services="avahi-daemon $services"
fi
if [ -e "$here/mosquitto-files.conf" ]; then
    install -D -m 644 "$here/mosquitto-files.conf" /etc/systemd/system/mosquitto.service.d/passby.conf
fi
# The centre keeps Debian's own settings for the time.
if [ -e "$here/chrony.conf" ]; then
    [ -e /etc/chrony/chrony.conf.before-passby ] || cp /etc/chrony/chrony.conf /etc/chrony/chrony.conf.before-passby
    # A node that shares the hub's board must not stop it serving the time.
    if [ "$UNIT" = passby-hub ] || [ ! -e /etc/systemd/system/passby-hub.service ]; then
        install -m 644 "$here/chrony.conf" /etc/chrony/chrony.conf
    fi
fi
# systemd starts the clock no earlier than this file's last change. So after a power cut, a hub with
# no real-time clock does not count into hours that it has already published.
[ "$UNIT" != passby-hub ] || ln -sfn /var/lib/passby/clock /usr/lib/clock-epoch
install -m 644 "$here"/*.service /etc/systemd/system/

# shellcheck disable=SC2086
systemctl --quiet enable $services
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload
    # shellcheck disable=SC2086
    systemctl restart $services 'passby-*' ||
        fail "$UNIT did not start. See \`journalctl -u 'passby-*'\`. After an upgrade, \`/opt/passby/release.sh rollback\` goes back."
fi
sync
echo "Installed $UNIT."
