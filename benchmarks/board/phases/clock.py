"""A boot in 1970. Later a GPS receiver is added as the manual says, and chrony steps the clock."""

import time
from collections.abc import Iterator
from functools import reduce
from operator import xor

from benchmarks.board.installation import STORE, vehicle_times_s, wait_for_vehicles
from benchmarks.board.machine import Board, new_disk, wait_for
from benchmarks.board.traffic import MATCH_S, Traffic
from testkit.harness import Figure

# Without this, systemd moves an early clock to the day on which systemd was built.
IN_1970 = "systemd.clock_usec=86400000000"
STARTED = "systemctl show --timestamp unix -P ActiveEnterTimestamp passby-hub"
YEAR_S = 365 * 86400
RECEIVER = "/dev/serial/by-id/usb-QEMU_QEMU_USB_SERIAL_gps-if00-port0"


def measure() -> Iterator[Figure]:
    disk = new_disk("clock", "install")
    with Board(disk, IN_1970, clock="1970-01-02") as board:
        boot_s = int(time.time())
        yield _step(board, Traffic(board, boot_s), boot_s)
        last_s = max(vehicle_times_s(board))
    with Board(disk, clock="1970-01-02") as board:
        board.run("systemctl is-system-running --wait", None)
        board.run("systemctl is-active gpsd")
        hub_s = int(board.run(STARTED).removeprefix("@"))
        wait_for(lambda: not board.run("cat /var/lib/passby/clock"), "a clock that is not set")
    assert hub_s > last_s
    measured = f"starts {hub_s - last_s:.0f} s after its last vehicle, by its own clock"
    yield Figure("A hub that lost the time in a power cut", "emulated", measured, "not before it")
    yield Figure("gpsd, set up as the manual says", "emulated", "starts after a power cut")


def _step(board: Board, traffic: Traffic, boot_s: int) -> Figure:
    board.run("apt-get install -y -qq --no-install-recommends gpsd")
    board.run("echo 'refclock SHM 0 refid GPS delay 0.2' >/etc/chrony/conf.d/gps.conf")
    board.run(f"printf 'DEVICES={RECEIVER}\\nGPSD_OPTIONS=-n\\n' >/etc/default/gpsd")
    board.run("systemctl enable gpsd && systemctl restart chrony gpsd")
    wait_for_vehicles(board, 8)
    early = sum(time_s < YEAR_S for time_s in vehicle_times_s(board))
    assert early >= 8
    marked = "SELECT 1 FROM bins WHERE count AND NOT json_extract(payload, '$.clock_set')"
    wait_for(lambda: board.query(STORE, marked), "a bin whose date is marked")

    found_s = int(board.uptime_s())
    fix_s = boot_s + found_s
    board.feed("gps", [_fix(fix_s + second) for second in range(1200)], 1, found_s)
    wait_for(lambda: "was stepped" in board.run("journalctl -b -u chrony"), "chrony's step")
    wait_for(lambda: min(vehicle_times_s(board)) > YEAR_S, "corrected dates")
    wait_for_vehicles(board, 5)
    times_s = vehicle_times_s(board)
    assert sum(time_s < fix_s for time_s in times_s) >= early
    assert not board.query(STORE, f"SELECT 1 FROM listening WHERE time_s < {YEAR_S}")
    left = f"SELECT 1 FROM bins WHERE start_s < {YEAR_S} AND count > 0"
    wait_for(lambda: not board.query(STORE, left), "empty bins in 1970")
    wait_for(lambda: not board.query(STORE, marked), "no marked bin")
    worst_s = max(traffic.errors_s(times_s))
    measured = f"{len(times_s)}, of which {early} were first dated 1970, and marked"
    measured += f"; at most {worst_s:.1f} s wrong"
    what = "Vehicles after a boot in 1970 and a step by chrony"
    assert worst_s <= MATCH_S, measured
    return Figure(what, "emulated", measured, f"all within {MATCH_S:g} s")


def _fix(time_s: int) -> bytes:
    """What a receiver sends each second, in NMEA 0183."""
    sentences = (
        "GPRMC,%H%M%S.00,A,6130.000,N,02345.600,E,0.0,0.0,%d%m%y,,,A",
        "GPGGA,%H%M%S.00,6130.000,N,02345.600,E,1,08,1.0,100.0,M,20.0,M,,",
        "GPZDA,%H%M%S.00,%d,%m,%Y,00,00",
    )
    bodies = (time.strftime(sentence, time.gmtime(time_s)).encode() for sentence in sentences)
    return b"".join(b"$%s*%02X\r\n" % (body, reduce(xor, body)) for body in bodies)
