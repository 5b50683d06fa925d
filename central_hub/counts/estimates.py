"""How many vehicles passed, hidden ones included, with a 90% range. See docs/estimates.md.

This is the dead time of a particle counter: each vehicle hides those that pass within the gap that
the layout resolves. Their number is that gap times the flow near a vehicle, which the headways of
3 to 8 s show. Each quarter hour is judged alone, so that longer bins add up.
"""

import math
from typing import Any

import numpy as np

from central_hub.counts.local_time import QUARTER_S
from central_hub.counts.resolution import MICROPHONE_GAP_S, PAIR_GAP_S, Resolution
from central_hub.counts.traffic import HEADINGS, ObservedTraffic, Vehicles
from roadside.arrays import Floats, Ints

_Z = 1.645
_SHORT_S, _CLOSE_S, _NEAR_S = 1.8, 3.0, 8.0
# These were fitted to scenes like those of `python -m benchmarks estimates`, with other seeds.
_PRIOR_HEADWAYS = 10.0
_SLOWNESS_EXPONENT = 0.3
_MOST_PER_SHORT, _PRIOR_SHORT = 3.3, 0.3  # for each second of the gap
_STRAY_SHARE = 0.04  # vehicles that are missed or false by chance
_SITE_SD = 0.03  # how much sites differ, as a share of the count
_HIDDEN_SD = 0.35  # the same, as a share of the hidden vehicles
_CROWDED_SD = 0.1  # and of those that were counted in crowded traffic
# For a pair, these were also fitted to crawling traffic, slow trucks and trams.
_PAIR_KMH = 55.0  # below this, its gap grows
_AXLES_APART_M, _SAME_SPEED = 14.0, 0.12
_DOUBLE_SHARE, _DOUBLE_SD = 0.6, 0.45  # of the passes that may be axles


class Estimates:
    """One for each bin. `edges_s` must hold every vehicle, and all must be motor vehicles."""

    def __init__(self, traffic: ObservedTraffic, edges_s: Ints, count: Ints) -> None:
        self.count: Floats = count.astype(float)
        self.is_known = np.ones(len(count), bool)
        self._sd = np.zeros(len(count))
        if not traffic.resolutions:
            return
        froms_s = [each.from_s for each in traffic.resolutions[1:]]
        times_s = np.ascontiguousarray(traffic.vehicles["time_s"])
        quarters_s = np.arange(edges_s[0] // QUARTER_S + 1, edges_s[-1] / QUARTER_S) * QUARTER_S
        starts_s = np.union1d(edges_s[:-1], quarters_s)
        firsts = np.searchsorted(times_s, starts_s)
        heard = np.diff(firsts, append=len(times_s))
        starts_s, firsts, heard = (column[heard > 0] for column in (starts_s, firsts, heard))
        if not len(heard):
            return
        resolutions = np.array([_columns(each) for each in traffic.resolutions])
        own = resolutions[np.searchsorted(froms_s, times_s[firsts], "right")]
        gap_s, tallied, estimated = own.T
        has_heading = traffic.vehicles["heading"] != HEADINGS.index("unknown")
        is_paired = 2 * np.add.reduceat(has_heading, firsts, dtype=int) > heard
        doubles = np.zeros(len(heard))
        if (is_paired := is_paired & (gap_s == MICROPHONE_GAP_S)).any():
            gap_s = np.where(is_paired, _pair_gaps_s(traffic.vehicles, firsts), gap_s)
            doubles = is_paired * _possible_axles(traffic.vehicles, firsts)
        hidden = np.minimum(_hidden(times_s, firsts, np.nan_to_num(gap_s)), heard)
        crowded = np.add.reduceat(traffic.vehicles["crowded"], firsts, dtype=int)
        passed, (chance, doubt) = heard + hidden, _variances(heard, hidden, crowded)
        passed, doubt = passed - _DOUBLE_SHARE * doubles, doubt + (_DOUBLE_SD * doubles) ** 2
        shift, doubt = _after_tally(doubt / passed**2, chance / passed, tallied, estimated)
        bins = np.searchsorted(edges_s, starts_s, "right") - 1

        def by_bin(values: Floats) -> Floats:
            return np.bincount(bins, values, len(count)).astype(float)

        self.count = by_bin(passed * (1 + shift))
        self.is_known = by_bin(np.isnan(gap_s)) == 0
        # Chance averages out over time. The error of a site does not.
        self._sd = np.sqrt(by_bin(chance) + by_bin(passed * np.sqrt(doubt)) ** 2)

    def rows(self) -> list[dict[str, Any] | None]:
        """The fields of a `CountEstimate` for each bin."""
        values = self.count + _Z * self._sd * np.array([[0], [-1], [1]])
        columns = values.clip(min=0).round(6).round().astype(int).tolist()
        return [
            {"count": count, "low": low, "high": high} if is_known else None
            for count, low, high, is_known in zip(*columns, self.is_known.tolist(), strict=True)
        ]


def estimate_of_sum(heard: int, estimated: int, crowded: int) -> dict[str, int]:
    """A `CountEstimate` from the totals of many bins. No tally narrows its range."""
    margin = _Z * math.sqrt(sum(_variances(heard, abs(estimated - heard), crowded)))
    low, high = max(round(estimated - margin), 0), round(estimated + margin)
    return {"count": estimated, "low": low, "high": high}


def _variances(heard: Any, hidden: Any, crowded: Any) -> tuple[Any, Any]:
    """That of chance, and that between sites. Takes numbers or arrays."""
    doubt = (_SITE_SD * heard) ** 2 + (_HIDDEN_SD * hidden) ** 2 + (_CROWDED_SD * crowded) ** 2
    return hidden + _STRAY_SHARE * heard, doubt


def _columns(resolution: Resolution) -> tuple[float, float, float]:
    gap_s = np.nan if resolution.gap_s is None else resolution.gap_s
    return gap_s, resolution.tallied, resolution.estimated


def _pair_gaps_s(vehicles: Vehicles, firsts: Ints) -> Floats:
    """Slow vehicles draw flat curves, which are harder to tell apart."""
    known = np.add.reduceat(~np.isnan(vehicles["speed_kmh"]), firsts, dtype=int)
    total_kmh = np.add.reduceat(np.nan_to_num(vehicles["speed_kmh"]), firsts)
    slowness = _PAIR_KMH * known / np.maximum(total_kmh, 1)
    return (PAIR_GAP_S * slowness**2).clip(PAIR_GAP_S, MICROPHONE_GAP_S)


def _possible_axles(vehicles: Vehicles, firsts: Ints) -> Floats:
    """How many keep pace so close behind another that both may be one truck or tram."""
    counts = np.zeros(len(firsts))
    for heading in 0, 1:
        rows = np.flatnonzero(vehicles["heading"] == heading)
        speeds_kmh, runs = vehicles["speed_kmh"][rows], np.searchsorted(firsts, rows, "right") - 1
        is_close = np.diff(vehicles["time_s"][rows]) * speeds_kmh[1:] / 3.6 < _AXLES_APART_M
        keeps_pace = np.abs(np.diff(speeds_kmh)) < _SAME_SPEED * speeds_kmh[1:]
        counts += np.bincount(runs[1:], is_close & keeps_pace & (np.diff(runs) == 0), len(firsts))
    return counts


def _hidden(times_s: Floats, firsts: Ints, gap_s: Floats) -> Floats:
    """For each run of vehicles from one of `firsts`."""
    headways_s = np.diff(times_s, prepend=0).round(3)
    headways_s[firsts] = np.inf
    short, close, near = (
        np.add.reduceat(headways_s < limit_s, firsts, dtype=int)
        for limit_s in (_SHORT_S, _CLOSE_S, _NEAR_S)
    )
    near -= close
    heard = np.diff(firsts, append=len(times_s))
    waited_s = np.add.reduceat(headways_s.clip(_CLOSE_S, _NEAR_S), firsts) - _CLOSE_S * heard
    # Slow passes are long, so more of them merge. That shows as a lack of close headways.
    slowness = (near + _PRIOR_HEADWAYS) / (close + _PRIOR_HEADWAYS)
    share = gap_s * near / waited_s * slowness**_SLOWNESS_EXPONENT
    # A hidden vehicle hides others in turn. But where hardly any headway is short, drivers keep
    # their distance, and few can hide.
    return np.minimum(heard * share * (1 + share), gap_s * _MOST_PER_SHORT * (short + _PRIOR_SHORT))


def _after_tally(
    doubt: Floats, chance: Floats, tallied: Floats, estimated: Floats
) -> tuple[Floats, Floats]:
    """The site's relative error and its variance, weighing the tally against `doubt`.

    A tally that is further off than `doubt` allows shows that the doubt was too small.
    """
    has_tally = estimated > 0
    estimated = np.where(has_tally, estimated, 1)
    error, noise = tallied / estimated - 1, chance / estimated
    prior = np.maximum(doubt, error**2 - noise)
    weight = has_tally * prior / (prior + noise)
    return weight * error, np.where(has_tally, weight * noise, doubt)
