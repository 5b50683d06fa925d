"""The content of a download. As a program, it writes the one that the hub pipes in."""

import math
import pickle
import sqlite3
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np

from central_hub.counts.local_time import DAY_S
from central_hub.counts.traffic import HEADINGS, ObservedTraffic
from central_hub.reports.period import Period
from central_hub.store.database import open_store
from central_hub.store.traffic import read_traffic
from roadside.site import Site
from roadside.tables.writing import table_text

File = Literal["report.html", "counts.csv", "vehicles.csv"]


@dataclass(frozen=True)
class Download:
    site: Site
    file: File
    period: Period

    def pieces(self, db: Callable[[], sqlite3.Connection]) -> Iterator[bytes]:
        """Each piece may be asked for by another thread, and `db` gives that one's connection."""
        if self.file != "vehicles.csv":
            yield self._report(read_traffic(db(), self.site, *self.period)).encode()
            return
        yield table_text(("time", "label", "speed_kmh", "direction"), ()).encode()
        start_s, end_s = self.period
        for day_s in range(int(start_s), int(end_s), DAY_S):
            traffic = read_traffic(db(), self.site, day_s, min(day_s + DAY_S, end_s))
            yield _vehicle_rows(traffic).encode()

    def _report(self, traffic: ObservedTraffic) -> str:
        from central_hub.reports.exports import as_csv  # most hubs are never asked for one
        from central_hub.reports.page import as_html
        from central_hub.reports.report import Report

        site = self.site
        report = Report(site.id, traffic, site.time_zone, site.hub.bin_minutes, self.period)
        return as_html(report) if self.file == "report.html" else as_csv(report)


def _vehicle_rows(traffic: ObservedTraffic) -> str:
    """Only a label can need escaping, so that is done once for each, not for each row."""
    labels = [table_text(None, [[label]]).removesuffix("\r\n") for label in traffic.labels]
    directions = [heading.removesuffix("unknown") for heading in HEADINGS]
    vehicles = traffic.vehicles
    times = (vehicles["time_s"] * 1000).round().astype("M8[ms]")
    speeds_kmh, speed_codes = np.unique(vehicles["speed_kmh"], return_inverse=True)
    speeds = ["" if math.isnan(speed) else str(speed) for speed in speeds_kmh.tolist()]
    return "".join(
        f"{time}Z,{labels[label]},{speeds[speed]},{directions[heading]}\r\n"
        for time, label, speed, heading in zip(
            np.datetime_as_string(times).tolist(),
            vehicles["label"].tolist(),
            speed_codes.tolist(),
            vehicles["heading"].tolist(),
            strict=True,
        )
    )


if __name__ == "__main__":
    wanted = pickle.load(sys.stdin.buffer)
    store = open_store(wanted.site)
    sys.stdout.buffer.writelines(wanted.pieces(lambda: store))
