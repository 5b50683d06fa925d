"""Power cuts in mid-traffic. At every other boot the hub is off, so only the outbox has votes."""

import math
import random
import time
from collections.abc import Iterator

from benchmarks.board.installation import HUB, NODE, NODE_FOLDER, STORE, wait_for_vehicles
from benchmarks.board.machine import PATIENCE_S, SHARE, Board, new_disk, wait_for
from benchmarks.board.traffic import Traffic
from roadside.messages.vehicle import Vehicle
from roadside.messages.vote import Vote
from roadside.mqtt.link import Link
from roadside.site import load_site
from roadside.site.broker import CENTRE_LOGIN
from testkit.harness import Figure

CUTS = 20
MAY_LOSE_S = 5.0  # docs/limits.md
CUT_WITHIN_S = 10  # of a vote, so that cuts fall on both sides of that limit


def measure() -> Iterator[Figure]:
    disk, chance = new_disk("power", "install"), random.Random(0)
    ages_s: dict[str, float] = {}
    published: set[str] = set()
    for cut in range(CUTS):
        with_hub = cut % 2 == 1
        with Board(disk, "" if with_hub else f"systemd.mask={HUB}.service") as board:
            votes, vehicles = _cut(board, with_hub, chance.uniform(0, CUT_WITHIN_S))
        ages_s |= votes
        published |= vehicles
    with Board(disk) as board:
        Traffic(board)
        wait_for_vehicles(board, 1)
        waiting = f"SELECT 1 FROM outbox WHERE id IN ({', '.join(map(repr, ages_s))})"
        wait_for(lambda: not board.query(f"{NODE_FOLDER}/outbox.db", waiting), "an empty outbox")
        _require_whole(board)
        stored = {row["id"] for row in board.query(STORE, "SELECT id FROM votes")}
        counted = {row["id"] for row in board.query(STORE, "SELECT id FROM vehicles")}
    yield Figure(f"Damaged databases after {CUTS} power cuts", "emulated", "0", "0")
    lost_s = [age_s for vote, age_s in ages_s.items() if vote not in stored]
    measured = f"{len(lost_s)} of {len(ages_s)}"
    if lost_s:
        measured += f"; the oldest was sent {max(lost_s):.1f} s before its cut"
    yield Figure("Votes lost in them", "emulated", measured, f"only the last {MAY_LOSE_S:g} s")
    assert max(lost_s, default=0) <= MAY_LOSE_S, lost_s
    assert published <= counted, published - counted
    yield Figure("Published vehicles lost in them", "emulated", f"0 of {len(published)}", "0")


def _cut(board: Board, with_hub: bool, after_s: float) -> tuple[dict[str, float], set[str]]:
    """The age at the cut of each vote that this boot cast, and the vehicles that it published."""
    traffic = Traffic(board)
    board.run("systemctl start mosquitto")
    site = load_site(SHARE / "site" / "site.toml")
    broker = site.broker.model_copy(update={"host": "127.0.0.1", "port": board.broker_port})
    votes: list[Vote] = []
    vehicles: set[str] = set()
    heard_s: dict[str, float] = {}

    def look() -> float:
        """Dates new votes by the board's clock, and leaves out those resent from earlier boots."""
        new = [v.id for v in list(votes) if v.time.timestamp() > traffic.start_s - MAY_LOSE_S]
        now_s = board.uptime_s()
        for vote in new:
            heard_s.setdefault(vote, now_s)
        return now_s

    with Link(broker, site.id, CENTRE_LOGIN, keepalive_s=PATIENCE_S) as link:
        link.subscribe(Vote, votes.append)
        link.subscribe(Vehicle, lambda vehicle: vehicles.add(vehicle.id))
        board.run(f"systemctl start {NODE} {HUB if with_hub else ''}")
        _require_whole(board)
        cut_s = math.inf
        while (now_s := look()) < cut_s:
            assert now_s < PATIENCE_S, "no traffic"
            if heard_s and (vehicles or not with_hub):
                cut_s = min(cut_s, now_s + after_s)
            time.sleep(0.3)
        board.cut_power()
    return {vote: now_s - time_s for vote, time_s in heard_s.items()}, vehicles


def _require_whole(board: Board) -> None:
    """A node sets a damaged database aside, so there must also be no others."""
    found = set(board.run("find /var/lib/passby -name '*.db' ! -path '*/backups/*'").split())
    assert found == {STORE, f"{NODE_FOLDER}/outbox.db", f"{NODE_FOLDER}/passes.db"}, found
    for database in found:
        assert board.query(database, "PRAGMA integrity_check") == [{"integrity_check": "ok"}]
