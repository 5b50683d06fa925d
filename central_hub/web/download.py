"""The content of a download. As a program, it writes the one that the hub pipes in."""

import pickle
import sqlite3
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from central_hub.counts.files.writing import vehicle_csv
from central_hub.counts.local_time import DAY_S
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.period import Period
from central_hub.reports.study import PLAIN
from central_hub.store.database import open_store
from central_hub.store.traffic import read_traffic
from roadside.site import Site

File = Literal["report.html", "report.xlsx", "counts.csv", "vehicles.csv"]


@dataclass(frozen=True)
class Download:
    site: Site
    file: File
    period: Period

    def pieces(self, db: Callable[[], sqlite3.Connection]) -> Iterator[bytes]:
        """Each piece may be asked for by another thread, and `db` gives that one's connection."""
        if self.file == "vehicles.csv":
            yield from vehicle_csv(self._days(db))
            return
        from central_hub.reports.exports import as_file  # most hubs are never asked for one
        from central_hub.reports.report import Report

        site = self.site
        traffic, study = read_traffic(db(), site, *self.period), PLAIN.over(site)
        report = Report(site.id, traffic, site.time_zone, site.hub.bin_minutes, self.period, study)
        yield as_file(report, self.file.partition(".")[2])

    def _days(self, db: Callable[[], sqlite3.Connection]) -> Iterator[ObservedTraffic]:
        start_s, end_s = self.period
        for day_s in range(int(start_s), int(end_s), DAY_S):
            yield read_traffic(db(), self.site, day_s, min(day_s + DAY_S, end_s))


if __name__ == "__main__":
    wanted = pickle.load(sys.stdin.buffer)
    store = open_store(wanted.site)
    sys.stdout.buffer.writelines(wanted.pieces(lambda: store))
