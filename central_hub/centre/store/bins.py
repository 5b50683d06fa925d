"""One site's bins."""

from typing import NamedTuple

from central_hub.centre.store.database import Database
from roadside.messages.bin import Bin

_OF_SITE = "FROM records WHERE site = ? AND record = 'bins'"
_IN_PERIOD = f"{_OF_SITE} AND time_s >= ? AND time_s < ? ORDER BY time_s"


class BinCount(NamedTuple):
    start_s: float
    end_s: float
    count: int  # type: ignore[assignment]
    observed_s: float


def read_bins(db: Database, site_id: str, start_s: float, end_s: float) -> list[Bin]:
    """Those that start in the period, in order of time."""
    rows = db.query(f"SELECT payload {_IN_PERIOD}", site_id, start_s, end_s)
    return [Bin.model_validate_json(payload) for (payload,) in rows]


def read_counts(db: Database, site_id: str, start_s: float, end_s: float) -> list[BinCount]:
    """The same bins, from the index alone."""
    columns = "time_s, end_s, coalesce(count, 0), coverage * (end_s - time_s)"
    rows = db.query(f"SELECT {columns} {_IN_PERIOD}", site_id, start_s, end_s)
    return list(map(BinCount._make, rows))


def latest_bin_minutes(db: Database, site_id: str) -> int | None:
    """A bin is shorter than the site's setting where that has changed, so a few are read."""
    query = f"SELECT end_s - time_s {_OF_SITE} ORDER BY time_s DESC LIMIT 2"
    return max((round(length_s / 60) for (length_s,) in db.query(query, site_id)), default=None)


def first_bin_s(db: Database, site_id: str) -> float | None:
    return db.value(f"SELECT min(time_s) {_OF_SITE}", site_id)


def end_of_counts_before(db: Database, site_id: str, before_s: float) -> float | None:
    """The end of the last bin that has a vehicle, and is over by then."""
    return db.value(
        f"SELECT end_s {_OF_SITE} AND time_s < ? AND end_s <= ? AND count > 0"
        " ORDER BY time_s DESC LIMIT 1",
        *(site_id, before_s, before_s),
    )
