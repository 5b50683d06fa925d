"""All the figures of one period."""

import math
from collections import Counter
from datetime import datetime, tzinfo
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from central_hub.counts.bin_table import BinTable, Flows, streams_of
from central_hub.counts.coverage import Intervals
from central_hub.counts.local_time import DAY_S, QUARTER_S, bin_edges
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.period import ALL_TIME, Period
from central_hub.reports.slots import Slots, slot_length_s
from central_hub.reports.speeds import Speeds
from central_hub.reports.stretches import stretches_to_bin, without_strays
from central_hub.reports.study import PLAIN, Study
from central_hub.reports.volumes import Volumes
from roadside.arrays import Ints
from roadside.errors import UserError
from roadside.labels import NOT_MOTOR, kind_of

if TYPE_CHECKING:
    from roadside.messages.bin import Flow

MOST_BINS = 600_000  # 17 years of quarter hours, or a year of minutes
_SHORTEST_GAP_S = 1.0


class Report:
    def __init__(
        self,
        name: str,
        traffic: ObservedTraffic,
        zone: tzinfo,
        bin_minutes: int | None = None,
        period: Period = ALL_TIME,
        study: Study = PLAIN,
    ) -> None:
        self.name, self.zone, self.study = name, zone, study
        self.title, self.units = study.title or name, study.units or "kmh"
        slot_s = slot_length_s(traffic.step_s)
        self.bin_minutes = bin_minutes or slot_s // 60
        if traffic.step_s:
            period = self._whole_intervals(period, traffic.step_s)
        self.traffic = without_strays(traffic.within(*period), period)
        self._stretches = stretches_to_bin(self.traffic, *self._bounds(period))
        self._check_size(min(self.bin_minutes * 60, slot_s))
        self._streams = streams_of(self.traffic)
        self._tables: dict[bytes, BinTable] = {}  # by their edges: bins and slots are often alike
        self.bins = self.bins_of(self.bin_minutes * 60)
        self.start_s, self.end_s = self.bins.edges_s[[0, -1]].tolist()
        self.whole = BinTable(self.traffic, self._streams, self.bins.edges_s[[0, -1]])
        days_s = np.array(
            [bin_edges(a, b, DAY_S, zone)[[0, -1]] for a, b in self._stretches], float
        )
        self._slots = Slots(self._table(days_s, slot_s), slot_s, zone)
        self.volumes = self._volumes_of(self._slots.table.road)

    def bins_of(self, width_s: int) -> BinTable:
        return self._table(self._stretches, width_s)

    def local(self, epoch_s: float) -> datetime:
        return datetime.fromtimestamp(epoch_s, self.zone)

    def direction_name(self, key: str) -> str:
        """What a reader sees. Keys in JSON and CSV do not change with the names that are given."""
        own = self.traffic.direction_names
        return dict(zip(own, self.study.directions or own, strict=True)).get(key, key)

    @cached_property
    def road(self) -> "Flow":
        flow = _only_flow(self.whole.road)
        return flow.model_copy(update={"count": None}) if self.whole.is_gap[0] else flow

    @cached_property
    def directions(self) -> dict[str, "Flow"]:
        """Empty if no vehicle has one."""
        return {way: _only_flow(self.whole.directions[way]) for way in self._ways}

    @cached_property
    def volumes_by_direction(self) -> dict[str, Volumes]:
        return {way: self._volumes_of(self._slots.table.directions[way]) for way in self._ways}

    @cached_property
    def speeds(self) -> Speeds:
        streams = dict(zip(self.whole.directions, self._streams.values(), strict=True))
        return Speeds(streams, self.traffic.labels, self.units, self.study.speed_limit)

    @cached_property
    def not_motor(self) -> dict[str, int]:
        """People and bicycles by label. They are in no other figure."""
        traffic, counts = self.traffic, Counter[str]()
        for code, label in enumerate(traffic.labels):
            if kind_of(label) in NOT_MOTOR:
                rows = traffic.vehicles["label"] == code
                counts[label] = int(
                    (rows if traffic.counts is None else traffic.counts[rows]).sum()
                )
        return dict(sorted((+counts).items()))

    @cached_property
    def gaps(self) -> Intervals:
        gaps = np.r_[self.start_s, self.traffic.observed.ravel(), self.end_s].reshape(-1, 2)
        return gaps[gaps[:, 1] - gaps[:, 0] >= _SHORTEST_GAP_S]

    @property
    def _ways(self) -> list[str]:
        return [] if self.whole.directions.keys() == {"unknown"} else list(self.whole.directions)

    def _volumes_of(self, flows: Flows) -> Volumes:
        """Peak hours, daily traffic and every other volume rest on the estimate.

        Each direction takes its share of the hidden vehicles.
        """
        table = self._slots.table
        scale = table.estimates.count / table.road.count.clip(min=1)
        return Volumes(self._slots, flows.count, (flows.count * scale).round(6))

    def _table(self, stretches: Intervals, width_s: int) -> BinTable:
        edges_s: Ints = np.concatenate([bin_edges(a, b, width_s, self.zone) for a, b in stretches])
        if (key := edges_s.tobytes()) not in self._tables:
            self._tables[key] = BinTable(self.traffic, self._streams, edges_s)
        return self._tables[key]

    def _whole_intervals(self, period: Period, step_s: int) -> Period:
        """An interval's count cannot be shared out between bins, or across the period's ends."""
        if self.bin_minutes * 60 % step_s:
            cause = f"has counts for every {step_s // 60} minutes"
            raise UserError(self.name, cause, "Give --bin-minutes a multiple of that")
        start_s, end_s = period
        if math.isfinite(start_s):
            start_s = int(bin_edges(start_s - 1, start_s - 1, step_s, self.zone)[1])
        if math.isfinite(end_s):
            end_s = int(bin_edges(end_s, end_s, step_s, self.zone)[0])
        return Period(start_s, end_s)

    def _bounds(self, period: Period) -> tuple[float, float]:
        first_s, last_s = self.traffic.extent() or (math.inf, -math.inf)
        start_s = period.start_s if math.isfinite(period.start_s) else first_s
        end_s = period.end_s if math.isfinite(period.end_s) else last_s
        if start_s >= end_s:
            raise UserError(self.name, "has nothing observed to report", "Choose another period")
        return start_s, end_s

    def _check_size(self, width_s: int) -> None:
        bins = np.diff(self._stretches).sum() / width_s + len(self._stretches) * DAY_S / QUARTER_S
        if bins > MOST_BINS:
            start, end = map(self.local, self._stretches.ravel()[[0, -1]].tolist())
            cause = f"{start:%F} to {end:%F} is beyond the limit of {MOST_BINS:,} bins"
            raise UserError(self.name, cause, "Choose a period with --from and --to")


def _only_flow(flows: Flows) -> "Flow":
    from roadside.messages.bin import Flow  # pydantic would add a fifth to a small JSON report

    [fields] = flows.rows()
    return Flow(**fields)
