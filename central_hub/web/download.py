"""The content of a download. As a program, it writes the one that the hub pipes in."""

import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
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
    read: Callable[[float, float], ObservedTraffic]  # any thread or process may call it

    def pieces(self) -> Iterator[bytes]:
        if self.file == "vehicles.csv":
            yield from vehicle_csv(self._days(), self.site.time_zone)
            return
        from central_hub.reports.exports import as_file  # most hubs are never asked for one
        from central_hub.reports.report import Report

        site = self.site
        traffic, study = self.read(*self.period), PLAIN.over(site)
        report = Report(site.id, traffic, site.time_zone, site.hub.bin_minutes, self.period, study)
        yield as_file(report, self.file.partition(".")[2])

    def _days(self) -> Iterator[ObservedTraffic]:
        start_s, end_s = self.period
        for day_s in range(int(start_s), int(end_s), DAY_S):
            yield self.read(day_s, min(day_s + DAY_S, end_s))


def read_from_store(site: Site, start_s: float, end_s: float) -> ObservedTraffic:
    with closing(open_store(site)) as db:
        return read_traffic(db, site, start_s, end_s)


if __name__ == "__main__":
    sys.stdout.buffer.writelines(pickle.load(sys.stdin.buffer).pieces())
