"""All the figures of one period."""

import math
from datetime import datetime, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from central_hub.counts.bin_table import BinTable, Flows, streams_of
from central_hub.counts.local_time import DAY_S, QUARTER_S, bin_edges
from central_hub.counts.traffic import Heading, ObservedTraffic
from central_hub.reports.period import ALL_TIME, Period
from central_hub.reports.volumes import Volumes
from roadside.arrays import Floats, Ints
from roadside.errors import UserError

if TYPE_CHECKING:
    from roadside.messages.bin import Flow

MOST_BINS = 600_000  # 17 years of quarter hours, or a year of minutes


class Report:
    def __init__(
        self,
        name: str,
        traffic: ObservedTraffic,
        zone: tzinfo,
        bin_minutes: int = 15,
        period: Period = ALL_TIME,
    ) -> None:
        self.name, self.zone, self.bin_minutes = name, zone, bin_minutes
        self.traffic = traffic.within(period.start_s, period.end_s)
        self._start_s, self._end_s = self._bounds(period)
        self._streams = streams_of(self.traffic)
        self.bins = self.bins_of(bin_minutes * 60)
        self.start_s, self.end_s = self.bins.edges_s[[0, -1]].tolist()
        days_s = bin_edges(self._start_s, self._end_s, DAY_S, zone)
        quarters_s = np.arange(days_s[0], days_s[-1] + 1, QUARTER_S)
        self.volumes = Volumes(BinTable(self.traffic, self._streams, quarters_s), zone)
        self.whole = BinTable(self.traffic, self._streams, self.bins.edges_s[[0, -1]])

    def bins_of(self, width_s: int) -> BinTable:
        edges_s: Ints = bin_edges(self._start_s, self._end_s, width_s, self.zone)
        return BinTable(self.traffic, self._streams, edges_s)

    def local(self, epoch_s: float) -> datetime:
        return datetime.fromtimestamp(epoch_s, self.zone)

    @cached_property
    def road(self) -> "Flow":
        flow = _only_flow(self.whole.road)
        return flow.model_copy(update={"count": None}) if self.whole.is_gap[0] else flow

    @cached_property
    def directions(self) -> dict[Heading, "Flow"]:
        return {heading: _only_flow(flows) for heading, flows in self.whole.directions.items()}

    @cached_property
    def speeds_kmh(self) -> Floats:
        speeds_kmh = self.traffic.vehicles["speed_kmh"]
        return speeds_kmh[~np.isnan(speeds_kmh)]

    def _bounds(self, period: Period) -> tuple[float, float]:
        first_s, last_s = self.traffic.extent() or (math.inf, -math.inf)
        start_s = period.start_s if math.isfinite(period.start_s) else first_s
        end_s = period.end_s if math.isfinite(period.end_s) else last_s
        if start_s >= end_s:
            raise UserError(self.name, "has nothing observed to report", "Choose another period")
        bins = (end_s - start_s) / min(self.bin_minutes * 60, QUARTER_S)
        if bins > MOST_BINS:
            period_text = f"{self.local(start_s):%F} to {self.local(end_s):%F}"
            cause = f"{period_text} is beyond the limit of {MOST_BINS:,} bins"
            raise UserError(self.name, cause, "Choose a period with --from and --to")
        return start_s, end_s


def _only_flow(flows: Flows) -> "Flow":
    from roadside.messages.bin import Flow  # pydantic would add a fifth to a small JSON report

    [fields] = flows.rows()
    return Flow(**fields)
