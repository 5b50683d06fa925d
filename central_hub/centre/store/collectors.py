"""The collectors that are running, and which sites each one hears."""

from central_hub.centre.store.database import Database

LEASE_S = 8.0  # four renewals; a lease that ends too soon only makes two collectors store a site


def renew_lease(db: Database, collector_id: str, heard: str) -> None:
    db.query(
        f"INSERT INTO collectors VALUES (?, {db.NOW_S}, ?)"
        " ON CONFLICT (id) DO UPDATE SET alive_s = excluded.alive_s, sites = excluded.sites",
        *(collector_id, heard),
    )


def end_lease(db: Database, collector_id: str) -> None:
    """It also removes what killed collectors have left."""
    query = f"DELETE FROM collectors WHERE id = ? OR alive_s < {db.NOW_S} - {LEASE_S}"
    db.query(query, collector_id)


def running_collectors(db: Database) -> dict[str, str]:
    """The sites that each one hears, with spaces between."""
    return dict(
        db.query(f"SELECT id, sites FROM collectors WHERE alive_s >= {db.NOW_S} - {LEASE_S}")
    )
