"""What the hardened units must be able to do, and what systemd must do for them."""

import csv
import json
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from benchmarks.board.installation import (
    AS_PASSBY,
    HUB,
    NODE,
    SITE,
    fetch,
    status,
    unit_value,
    vehicle_times_s,
    wait_for_vehicles,
)
from benchmarks.board.machine import SHARE, Board, new_disk, wait_for
from benchmarks.board.traffic import MATCH_S, Traffic
from testkit.harness import Figure

TALLIED = 50  # enough for a lesson


def measure() -> Iterator[Figure]:
    with Board(new_disk("services", "install")) as board:
        traffic = Traffic(board)
        yield _check_node(board)
        wait_for_vehicles(board, 3)
        yield _serve(board)
        wait_for_vehicles(board, TALLIED - len(vehicle_times_s(board)))
        yield _count(board, traffic)
        yield _teach(board, traffic)
        yield _back_up(board)
        restarts = [unit_value(board, unit, "NRestarts") for unit in (HUB, NODE)]
        assert restarts == ["0", "0"], restarts
        yield Figure("Restarts by the watchdog during all of the above", "emulated", "0", "0")
        yield _stop(board)
        yield _hang(board)
        assert "Operation not permitted" not in board.run("journalctl -b -u 'passby-*'")


def _check_node(board: Board) -> Figure:
    board.run(f"sudo systemctl stop {NODE}; systemctl start {HUB}")
    board.run(f"{AS_PASSBY} check {SITE} n1")
    return Figure("`passby check` on the node, with `hub.local` and TLS", "emulated", "passes")


def _serve(board: Board) -> Figure:
    today = datetime.now(UTC).date()
    # Over a week, so that the hub starts a process for it.
    report = f"/download/report.html?first={today - timedelta(days=9)}&last={today}"
    contents = {"/": b"<html", "/metrics": b"passby_node_", "/api/vehicles": b"revision"}
    for path, content in (contents | {report: b"<html"}).items():
        assert content in fetch(board, path), path
    measured = "page, API, metrics and a report of ten days"
    return Figure("The web server, under the system call filter", "emulated", measured)


def _count(board: Board, traffic: Traffic) -> Figure:
    times_s = vehicle_times_s(board)
    true = sum(times_s[0] - MATCH_S <= time_s <= times_s[-1] + MATCH_S for time_s in traffic.truth)
    right = sum(error_s <= MATCH_S for error_s in traffic.errors_s(times_s))
    assert right >= 0.9 * max(true, len(times_s)), (right, true, len(times_s))
    metrics = fetch(board, "/metrics").decode().splitlines()
    levels = [line for line in metrics if line.startswith("passby_sensor_level")]
    assert len(levels) == 2, levels
    assert status(board)["hub"]["nodes"]["n1"]["listening"]
    measured = f"{right} of {true} found, and {len(times_s) - right} false"
    return Figure("Vehicles, through the sound card and the serial port", "emulated", measured)


def _teach(board: Board, traffic: Traffic) -> Figure:
    now_s = float(board.run("date +%s"))
    with (SHARE / "tally.csv").open("w") as file:
        taps = [
            (datetime.fromtimestamp(time_s, UTC).isoformat(), label)
            for time_s, label in traffic.truth.items()
            if time_s < now_s
        ]
        csv.writer(file).writerows([("time", "label"), *taps])
    board.run(f"{AS_PASSBY} tally {SITE} /mnt/tally.csv")
    row = json.loads(board.run(f"{AS_PASSBY} teach {SITE} --wait 1500 --json").splitlines()[-1])
    assert "took its new model" in row["state"], row
    return Figure("Teaching, under the filter", "emulated", "the node trains and takes its model")


def _back_up(board: Board) -> Figure:
    backup = wait_for(
        lambda: board.run(
            "find /var/lib/passby/backups -name 'ramp-7*.db' 2>&- | sort | tail -n 1", None
        ),
        "a backup",
    )
    [row] = board.query(f"'file:{backup}?immutable=1'", "SELECT count(*) AS votes FROM votes")
    assert row["votes"]
    return Figure(
        "The hub's own backup, under the filter", "emulated", f"holds {row['votes']} votes"
    )


def _stop(board: Board) -> Figure:
    run = unit_value(board, NODE, "InvocationID")
    board.run(f"systemctl stop {NODE}; journalctl --sync")
    assert unit_value(board, NODE, "Result") == "success"
    log = board.run(f"journalctl _SYSTEMD_INVOCATION_ID={run}")
    assert "microphone: ok" in log and "stopped giving sound" not in log, log
    board.run("grep -sl 'capture.portaudi[o]' /proc/[0-9]*/cmdline | grep .", status=1)
    wait_for_vehicles(board, 1)
    return Figure("Stopping a node", "emulated", "no fault is logged, and no process is left")


def _hang(board: Board) -> Figure:
    board.run(f"systemctl kill --kill-whom=main --signal=STOP {NODE}")
    wait_for(lambda: unit_value(board, NODE, "NRestarts") == "1", "the watchdog")
    assert "Watchdog timeout" in board.run(f"journalctl -b -u {NODE}")
    wait_for_vehicles(board, 3)
    return Figure("A node that hangs", "emulated", "the watchdog restarts it, and it counts again")
