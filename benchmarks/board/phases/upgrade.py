"""One site goes from the first release, and from the latest, to this checkout, and back."""

import shutil
from collections.abc import Iterator

from benchmarks.board.installation import (
    CURRENT,
    HUB,
    NODE,
    NODE_FOLDER,
    SITE,
    STORE,
    Release,
    require_running,
    wait_for_vehicles,
)
from benchmarks.board.machine import ADDRESS, SHARE, Board, new_disk, wait_for
from benchmarks.board.traffic import Traffic
from testkit.harness import Figure

COMMITS = {"0.1.0": "0dbb1ee", "0.4.0": "39d8e1b"}
FOLDER = "old-site"
ROLL_BACK = "sudo /opt/passby/release.sh rollback"
OUTBOX, PASSES = f"{NODE_FOLDER}/outbox.db", f"{NODE_FOLDER}/passes.db"


def measure() -> Iterator[Figure]:
    shutil.rmtree(SHARE / FOLDER, ignore_errors=True)
    CURRENT.make_wheels()
    disk = new_disk("upgrade", "base")
    for name, commit in COMMITS.items():
        earlier = Release.from_git(name, commit)
        earlier.make_wheels()
        earlier.provision(FOLDER, "--hub", ADDRESS)  # 0.1.0 did not set up mDNS
        with Board(disk) as board:
            earlier.install(board, FOLDER)
            Traffic(board)
            yield from _there_and_back(board, earlier)
            board.shut_down()


def _there_and_back(board: Board, earlier: Release) -> Iterator[Figure]:
    wait_for_vehicles(board, 5)
    board.run(f"systemctl stop {HUB}")
    unsent = "SELECT id FROM outbox WHERE topic LIKE '%votes'"
    waiting = wait_for(lambda: board.query(OUTBOX, unsent), "a vote in the outbox")
    board.run(f"systemctl stop {NODE}")
    before, formats, location = _record(board), _formats(board), _location(board)

    CURRENT.provision(FOLDER)
    CURRENT.upgrade(board, FOLDER)
    wait_for_vehicles(board, len(waiting) + 5)
    _require_kept(board, before)
    stored = board.query(STORE, "SELECT id FROM votes")
    assert all(vote in stored for vote in waiting), waiting
    measured = f"keeps all {len(before)} votes, vehicles and passes, and delivers its outbox"
    yield Figure(f"An upgrade from {earlier.name}", "emulated", measured, "keeps everything")

    command, measured = ROLL_BACK, "no format has changed, so `rollback` keeps all data"
    if _formats(board) == formats:
        before = _record(board)
    else:
        assert "--with-data" in board.run(ROLL_BACK, status=1)
        require_running(board)
        command += " --with-data"
        measured = "`rollback` refuses and names `rollback --with-data`, which restores the copies"
    if earlier.name == "0.1.0":
        yield _fail_to_roll_back(board)
    board.run(command)
    require_running(board)
    assert (_formats(board), _location(board)) == (formats, location)
    wait_for_vehicles(board, 5)
    _require_kept(board, before)
    measured += ". The site counts again"
    yield Figure(f"A roll back to {earlier.name}", "emulated", measured, "never a dead site")


def _fail_to_roll_back(board: Board) -> Figure:
    """With a setting that 0.1.0 lacks, and then without the copy of the store."""
    location = _location(board)
    board.run(f"cp {SITE} /run/site.toml")
    for harm, repair in (
        (f"echo '[report]' >>{SITE}", f"cat /run/site.toml >{SITE}"),
        (f"mv {STORE}.version-1 /var/tmp/copy", f"mv /var/tmp/copy {STORE}.version-1"),
    ):
        before = _record(board)
        board.run(harm)
        assert "is undone" in board.run(f"{ROLL_BACK} --with-data", status=1)
        require_running(board)
        assert _location(board) == location
        wait_for_vehicles(board, 2)
        _require_kept(board, before)
        board.run(repair)
    what = "A roll back with a setting that 0.1.0 lacks, or with the store's copy deleted"
    return Figure(what, "emulated", "is undone, and the site counts on", "never a dead site")


def _record(board: Board) -> set[tuple]:
    rows = board.query(STORE, "SELECT id, time_s, payload FROM votes")
    rows += board.query(STORE, "SELECT id, time_s, label FROM vehicles WHERE NOT withdrawn")
    rows += board.query(PASSES, "SELECT vote, hex(sha3(energies)) FROM recent")
    return {tuple(row.values()) for row in rows}


def _require_kept(board: Board, before: set[tuple]) -> None:
    lost = before - _record(board)
    assert not lost, lost


def _formats(board: Board) -> list[list[dict]]:
    return [board.query(database, "PRAGMA user_version") for database in (STORE, OUTBOX, PASSES)]


def _location(board: Board) -> str:
    return board.run("readlink /opt/passby/current")
