#!/bin/sh
# Builds a Debian 12 arm64 disk, kernel and initrd in the folder that is named. Run it as root.
set -eu
out=$(readlink -f "$1")
root=$out/root
# What a board's image would bring, and what the test itself uses.
PRESENT=systemd-sysv,udev,dbus,kmod,sudo,iproute2,netbase,python3-pip,python3-venv,alsa-utils,sqlite3
# Left for the installer and the manual to install, from a repository on the disk.
OFFERED='avahi-daemon chrony gpsd libnss-mdns libportaudio2 mosquitto'

# shellcheck disable=SC2016
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | head -n 1)
[ -n "$mirror" ] || { echo "apt knows no Debian mirror. Add one, and run apt-get update." >&2; exit 1; }

# systemd registers the emulator for arm64 programs by itself, but a container has no systemd.
formats=/proc/sys/fs/binfmt_misc
[ -e $formats/register ] || mount -t binfmt_misc none $formats
if [ ! -e $formats/qemu-aarch64 ]; then
    cat /usr/lib/binfmt.d/qemu-aarch64.conf >$formats/register
    trap 'echo -1 >$formats/qemu-aarch64' EXIT
fi

rm -rf --one-file-system "$root" "$out/kernel-debs" "$out/initrd.d"
mkdir -p "$out/kernel-debs"
# The kernel is unpacked by hand, since its own scripts take minutes under emulation.
mmdebstrap --arch=arm64 --variant=apt --include=$PRESENT --skip=check/qemu \
    --aptopt='Acquire::Check-Valid-Until "false"' \
    --dpkgopt=force-unsafe-io --dpkgopt='path-exclude=/usr/share/doc/*' \
    --dpkgopt='path-exclude=/usr/share/locale/*' --dpkgopt='path-exclude=/usr/share/man/*' \
    --customize-hook="export APT_CONFIG=\$MMDEBSTRAP_APT_CONFIG
        mkdir -p $root/srv/debs/partial
        apt-get install -qq --download-only -o Dir::Cache::archives=$root/srv/debs $OFFERED
        cd $out/kernel-debs
        apt-get download -qq busybox-static \
            \$(apt-cache depends linux-image-arm64 | sed -n 's/.*Depends: //p')" \
    bookworm "$root" "deb $mirror bookworm main"
(cd "$root/srv/debs" && apt-ftparchive packages . >Packages)
echo 'deb [trusted=yes] file:/srv/debs ./' >"$root/etc/apt/sources.list"

for deb in "$out"/kernel-debs/*.deb; do dpkg-deb -x "$deb" "$out/kernel-debs/files"; done
files=$out/kernel-debs/files
version=$(ls "$files/lib/modules")
mkdir -p "$root/usr/lib/modules"
mv "$files/lib/modules/$version" "$root/usr/lib/modules/"
mv "$files/boot/vmlinuz-$version" "$out/kernel"
depmod -b "$root" "$version"

mkdir -p "$out/initrd.d/root" "$out/initrd.d/dev"
cd "$out/initrd.d"
cp "$files/bin/busybox" .
echo '#!/busybox sh' >init
for module in $(modprobe -d "$root" -S "$version" --show-depends -a virtio_pci virtio_blk crc32c_generic ext4 |
    awk '$1 == "insmod" && !seen[$2]++ { print $2 }'); do
    cp "$module" .
    echo "/busybox insmod /${module##*/}" >>init
done
cat >>init <<'END'
/busybox mount -t devtmpfs none /dev
/busybox mount -t ext4 /dev/vda /root
exec /busybox switch_root /root /sbin/init
END
chmod 755 init
find . | cpio --quiet -o -H newc >"$out/initrd"

cd "$root"
echo board >etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 board\n' >etc/hosts
: >etc/resolv.conf
echo 'share /mnt 9p trans=virtio,msize=512000,nofail 0 0' >etc/fstab
echo snd-aloop >etc/modules-load.d/sound.conf
printf '[Match]\nName=e*\n[Network]\nAddress=10.0.2.15/24\n' >etc/systemd/network/wired.network
# The test compiles on the host instead.
printf '[install]\ncompile = false\n' >etc/pip.conf
# Runs each line from the test as a command, and answers with its output and exit status.
cat >usr/local/sbin/commands <<'END'
#!/bin/sh
exec <>/dev/hvc0 >&0
stty raw -echo
echo @ready
while read -r line; do
    (eval "$line") </dev/null 2>&1
    printf '\n@exit %s\n' $?
done
END
chmod 755 usr/local/sbin/commands
cat >etc/systemd/system/commands.service <<'END'
[Unit]
After=dev-hvc0.device mnt.mount
Wants=dev-hvc0.device
[Service]
ExecStart=/usr/local/sbin/commands
[Install]
WantedBy=multi-user.target
END
systemctl --quiet --root . enable commands systemd-networkd
systemctl --quiet --root . mask serial-getty@.service getty@.service getty-static.service \
    systemd-networkd-wait-online.service apt-daily.timer apt-daily-upgrade.timer \
    e2scrub_reap.service e2scrub_all.timer fstrim.timer dpkg-db-backup.timer

cd "$out"
mkfs.ext4 -q -F -E lazy_itable_init=0,lazy_journal_init=0 -d "$root" base.new 8G
mv base.new base.img
rm -rf --one-file-system "$root" kernel-debs initrd.d
