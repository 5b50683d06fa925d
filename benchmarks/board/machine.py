"""A Debian arm64 board under QEMU, with no network beyond two ports on this machine's loopback."""

import json
import select
import shlex
import shutil
import socket
import subprocess
import threading
import time
from contextlib import suppress
from pathlib import Path

from testkit.brokers import free_port
from testkit.harness import ROOT

WORK = ROOT / "dist" / "board"
SHARE = WORK / "share"  # /mnt on the board
ADDRESS = "10.0.2.15"  # QEMU forwards ports to this one, and image.sh gives it to the board
PATIENCE_S = 1800  # emulation on a busy machine is slow


def new_disk(name: str, parent: str) -> Path:
    """It holds only its differences from the parent."""
    disk, backing = WORK / f"{name}.qcow2", ("base.img", "raw")
    if parent != "base":
        backing = f"{parent}.qcow2", "qcow2"
    command = ["qemu-img", "create", "-q", "-f", "qcow2", "-b", backing[0], "-F", backing[1], disk]
    subprocess.run(command, check=True)
    return disk


def wait_for(condition, what: str):
    """Return the condition's first true value. Asking costs the board much, so it is rare."""
    deadline_s = time.monotonic() + PATIENCE_S
    while not (value := condition()):
        assert time.monotonic() < deadline_s, f"waited {PATIENCE_S} s for {what}"
        time.sleep(3)
    return value


def _discard_echo(wire: socket.socket) -> None:
    """A port echoes until it is set to raw, and QEMU stands still if nobody reads that."""
    with wire, suppress(ConnectionError):
        while select.select([wire], [], []):
            with suppress(BlockingIOError):
                if not wire.recv(4096):
                    return


class Board:
    """A context manager for one boot. Leaving it cuts the power.

    The board's clock advances a nanosecond for each instruction. So it stays behind this machine's
    clock, and a busy host cannot make it lose samples or miss a deadline.
    """

    def __init__(self, disk: Path, kernel_options: str = "", clock: str = "utc") -> None:
        self.web_port, self.broker_port = free_port(), free_port()
        self._name = disk.stem
        self._log = disk.with_suffix(".log").open("a", buffering=1)
        self._commands, theirs = socket.socketpair()
        wires = {name: socket.socketpair() for name in ("geophone", "gps")}
        ends = [theirs, *wires["geophone"], *wires["gps"]]
        ports = f"hostfwd=tcp:127.0.0.1:{self.web_port}-:8470"
        ports += f",hostfwd=tcp:127.0.0.1:{self.broker_port}-:8883"
        options = f"""
            -machine virt -accel tcg -icount shift=0 -cpu cortex-a72 -smp 1 -m 2048
            -nodefaults -display none -chardev socket,id=commands,fd={theirs.fileno()}
            -rtc base={clock},clock=vm -kernel kernel -initrd initrd
            -serial file:{disk.stem}.console
            -append 'console=ttyAMA0 quiet {kernel_options}'
            -drive file={disk.name},if=virtio -device virtio-rng-pci
            -netdev user,id=wire,restrict=on,ipv6=off,{ports}
            -device virtio-net-pci,netdev=wire,romfile=
            -virtfs local,path={SHARE.name},mount_tag=share,security_model=none,readonly=on
            -device virtio-serial-pci -device virtconsole,chardev=commands -device qemu-xhci
        """
        for name, (near, far) in wires.items():
            near.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 1)  # a wire stores next to nothing
            threading.Thread(target=_discard_echo, args=[near.dup()], daemon=True).start()
            options += f"""
                -chardev socket,id={name}-in,fd={near.fileno()}
                -chardev socket,id={name}-out,fd={far.fileno()}
                -device virtserialport,chardev={name}-in,name={name}
                -device usb-serial,chardev={name}-out,serial={name},always-plugged=on
            """
        self._qemu = subprocess.Popen(
            ["qemu-system-aarch64", *shlex.split(options)],
            cwd=WORK,
            pass_fds=[end.fileno() for end in ends],
        )
        for end in ends:
            end.close()
        self._commands.settimeout(PATIENCE_S)
        self._answers = self._commands.makefile(errors="replace")

    def __enter__(self) -> "Board":
        try:
            self._read_until("@ready")
        except BaseException:
            self.cut_power()
            raise
        return self

    def __exit__(self, kind, *_) -> None:
        try:
            if kind and issubclass(kind, Exception) and self._qemu.poll() is None:
                self.run("journalctl -b --no-pager -n 200; sync")
        finally:
            self.cut_power()
            for opened in (self._answers, self._commands, self._log):
                opened.close()

    def cut_power(self) -> None:
        self._qemu.kill()
        self._qemu.wait()

    def shut_down(self) -> None:
        self._commands.sendall(b"systemctl poweroff\n")
        self._qemu.wait(PATIENCE_S)

    def run(self, command: str, status: int | None = 0) -> str:
        """Run one line as root. Both it and its output go to the disk's log."""
        self._log.write(f"{time.strftime('%T')} $ {command}\n")
        self._commands.sendall(f"{command}\n".encode())
        output, last = self._read_until("@exit")
        assert status in (None, int(last.split()[1])), f"{command}: {last}{output}"
        return output.strip()

    def uptime_s(self) -> float:
        return float(self.run("read -r up _ </proc/uptime; echo $up"))

    def feed(self, port: str, pieces: list[bytes], every_s: float, first_s: float) -> None:
        """Send pieces of one length to a USB serial port, the first at the uptime `first_s`."""
        shutil.copy(Path(__file__).with_name("feed.py"), SHARE)
        (SHARE / f"{port}-{self._name}").write_bytes(b"".join(pieces))
        arguments = f"{port} /mnt/{port}-{self._name} {len(pieces[0])} {every_s} {first_s}"
        self.run(f"nice -n -15 python3 -IS /mnt/feed.py {arguments} >/dev/console 2>&1 &")

    def query(self, database: str, sql: str) -> list[dict]:
        reader = "setpriv --reuid passby --regid passby --clear-groups sqlite3 -init /dev/null"
        options = "-readonly -json -cmd '.timeout 60000'"
        return json.loads(self.run(f"{reader} {options} {database} {shlex.quote(sql)}") or "[]")

    def _read_until(self, mark: str) -> tuple[str, str]:
        lines = []
        while not (line := self._answers.readline()).startswith(mark):
            assert line, "QEMU has ended"
            self._log.write(line)
            lines.append(line)
        return "".join(lines), line
