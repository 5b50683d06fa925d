#!/bin/sh
# Installs those of the named Debian packages that are missing. The tests start their own servers,
# so no service that comes with them is started or left enabled.
set -eu

is_installed() {
    dpkg-query -W -f '${Status}' "$1" 2>/dev/null | grep -q 'ok installed'
}

missing=
for name in "$@"; do
    is_installed "$name" || missing="$missing $name"
done
[ -n "$missing" ] || exit 0
# shellcheck disable=SC2086
[ "$(id -u)" = 0 ] || exec sudo sh "$0" $missing

echo "Installing with apt:$missing"
apt-get update -qq
services=
for name in $missing; do
    case $name in
    mosquitto | nats-server) services="$services $name" ;;
    # Another version's package may have brought a server that is in use.
    postgresql) is_installed postgresql-common || services="$services $name" ;;
    prometheus)
        services="$services $name"
        # A package of its own since Debian 13.
        if apt-cache show promtool 2>/dev/null | grep -q '^Version'; then
            missing="$missing promtool"
        fi
        ;;
    esac
done

# Debian asks this script before it starts a service. One that is there already is the owner's.
policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
    trap 'rm -f $policy' EXIT
    trap 'exit 1' HUP INT TERM
    printf '#!/bin/sh\nexit 101\n' >$policy
    chmod 755 $policy
fi
# shellcheck disable=SC2086
DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
for name in $services; do
    systemctl --quiet disable "$name"
    [ ! -d /run/systemd/system ] || systemctl stop "$name"
done
