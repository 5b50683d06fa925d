"""Which tap of a tally belongs to which vehicle. Classes play no part in it. No I/O.

First the lag and the place at which the person stood are found, as those that line up the most
taps. Then each tap and vehicle close in time get the chance that they belong together, given that
either has one partner at most and may have none.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from central_hub.counts.tally import Tap
from central_hub.teaching.pairing import pair_chances
from roadside.arrays import Floats, Indices
from roadside.messages.vehicle import Vehicle

LONGEST_LAG_S = 60.0  # a video camera's clock may be wrong by this much
USUAL_LAG_S = (-0.5, 2.5)  # from an exact list to a person who taps late
PLACES_M = np.arange(-60.0, 61.0, 10.0)  # from the middle of the site
# How many more taps an unusual lag, or a place off the middle, must line up to be accepted.
UNUSUAL_LAG_TAPS, OFF_MIDDLE_TAPS = 4.0, 2.0
# How far from chance towards all taps the best lag must come. Another day's taps reach 0.1.
LEAST_AGREEMENT = 0.25
USUAL_SPREAD_S, SPREAD_LIMITS_S = 0.5, (0.25, 1.0)
TAPPED_SHARE, EXTRA_TAP_SHARE = 0.9, 0.1  # of vehicles that get a tap, and of taps with no vehicle
WRONG_DIRECTION_SHARE = 0.03
LEAST_CHANCE = 0.8

_STEP_S = 0.1
_SEARCHED_TAPS = 1000
_FITS = 3
_HEADINGS = {"forward": 1, "backward": -1, None: 0}


class TapMatch(NamedTuple):
    """Indices of a tap and a vehicle, and the chance that they belong together."""

    tap: int
    vehicle: int
    chance: float


@dataclass(frozen=True)
class Matching:
    taps: Sequence[Tap]
    vehicles: Sequence[Vehicle]
    links: Sequence[TapMatch] = ()  # none if the taps do not follow the vehicles at any lag
    lag_s: float = 0.0

    def labels(self) -> dict[int, str]:
        """By vehicle, the nearly certain labels. Taps of one class add up their chances."""
        chances: dict[tuple[int, str], float] = defaultdict(float)
        for link in self.links:
            tap = self.taps[link.tap]
            if not opposed(tap, self.vehicles[link.vehicle]):
                chances[link.vehicle, tap.label] += link.chance
        return {at: label for (at, label), chance in chances.items() if chance >= LEAST_CHANCE}

    def pairs(self) -> list[TapMatch]:
        return one_to_one(self.links)


class Passings(NamedTuple):
    """Taps or vehicles as columns."""

    times_s: Floats
    signs: Floats  # 1 forward, -1 backward, 0 not known


def one_to_one(links: Sequence[TapMatch]) -> list[TapMatch]:
    """The likeliest first."""
    taps, vehicles, pairs = set(), set(), []
    for link in sorted(links, key=lambda link: -link.chance):
        if link.tap not in taps and link.vehicle not in vehicles:
            taps.add(link.tap)
            vehicles.add(link.vehicle)
            pairs.append(link)
    return pairs


def opposed(tap: Tap, vehicle: Vehicle) -> bool:
    return _HEADINGS[tap.direction] * _HEADINGS[vehicle.direction] < 0


def match(
    taps: Sequence[Tap], vehicles: Sequence[Vehicle], known_lag_s: float | None = None
) -> Matching:
    tapped = Passings(
        np.array([tap.time_s for tap in taps]), np.array([_HEADINGS[tap.direction] for tap in taps])
    )
    counted = Passings(
        np.array([vehicle.time.timestamp() for vehicle in vehicles]),
        np.array([_HEADINGS[vehicle.direction] for vehicle in vehicles]),
    )
    speeds_kmh = np.array([vehicle.speed_kmh or np.nan for vehicle in vehicles])
    return Matching(taps, vehicles, *links_and_lag(tapped, counted, speeds_kmh, known_lag_s))


def links_and_lag(
    tapped: Passings, counted: Passings, speeds_kmh: Floats, known_lag_s: float | None
) -> tuple[list[TapMatch], float]:
    """The taps are in order of time. With a known lag, they are taken at the site's middle."""
    (tapped_s, tapped_headings), (middle_s, headings) = tapped, counted
    pace_s_m = headings * 3.6 / np.where(speeds_kmh > 0, speeds_kmh, np.inf)
    if known_lag_s is None:
        found = _lag_and_place(tapped_s[:: len(tapped_s) // _SEARCHED_TAPS + 1], middle_s, pace_s_m)
    else:
        found = known_lag_s, 0.0
    if found is None:
        return [], 0.0
    lag_s, place_m = found
    seen_s = middle_s + place_m * pace_s_m
    # The mean interval of random arrivals, from the median, which a break does not move.
    waits_s = np.diff(np.sort(tapped_s))
    interval_s = max(np.median(waits_s) / np.log(2), 1) if len(waits_s) else 10
    odds = TAPPED_SHARE / (1 - TAPPED_SHARE) * interval_s / EXTRA_TAP_SHARE
    spread_s = USUAL_SPREAD_S
    for _ in range(_FITS):
        tap, vehicle = _within(tapped_s - lag_s, seen_s, 3 * max(spread_s, USUAL_SPREAD_S))
        late_s = tapped_s[tap] - lag_s - seen_s[vehicle]
        weights = odds * np.exp(-((late_s / spread_s) ** 2) / 2) / (spread_s * np.sqrt(2 * np.pi))
        weights[tapped_headings[tap] * headings[vehicle] < 0] *= WRONG_DIRECTION_SHARE
        chances = np.array(pair_chances(tap.tolist(), vehicle.tolist(), weights.tolist()))
        evidence = chances.sum() + 1  # what was assumed counts as one tap
        lag_s += chances @ late_s / evidence
        variance = (chances @ late_s**2 + USUAL_SPREAD_S**2) / evidence
        spread_s = float(np.clip(np.sqrt(variance), *SPREAD_LIMITS_S))
    links = list(map(TapMatch, tap.tolist(), vehicle.tolist(), chances.tolist()))
    return links, float(lag_s)


def _lag_and_place(
    tapped_s: Floats, middle_s: Floats, pace_s_m: Floats
) -> tuple[float, float] | None:
    reach_s = LONGEST_LAG_S + USUAL_LAG_S[1]
    tap, vehicle = _within(tapped_s, middle_s, reach_s)
    if not len(tap):
        return None
    edges_s = np.arange(-reach_s, reach_s, _STEP_S)
    lags_s = edges_s[:-1] + _STEP_S / 2
    bell = np.exp(-((np.arange(-15, 16) * _STEP_S / USUAL_SPREAD_S) ** 2) / 2)
    late_s = tapped_s[tap] - middle_s[vehicle] - np.outer(PLACES_M, pace_s_m[vehicle])
    lined_up = np.array(
        [np.convolve(np.histogram(row, edges_s)[0], bell, "same") for row in late_s]
    )
    unusual = (lags_s < USUAL_LAG_S[0]) | (lags_s > USUAL_LAG_S[1])
    merit = lined_up - UNUSUAL_LAG_TAPS * unusual - OFF_MIDDLE_TAPS * (PLACES_M != 0)[:, None]
    place, lag = np.unravel_index(merit.argmax(), merit.shape)
    by_chance = np.median(lined_up)
    if merit[place, lag] - by_chance < LEAST_AGREEMENT * (len(np.unique(tap)) - by_chance):
        return None
    return float(lags_s[lag]), float(PLACES_M[place])


def _within(these_s: Floats, those_s: Floats, reach_s: float) -> tuple[Indices, Indices]:
    """The two indices of every pair that is this close."""
    order = np.argsort(those_s)
    first, end = those_s[order].searchsorted([these_s - reach_s, these_s + reach_s])
    these = np.repeat(np.arange(len(these_s)), end - first)
    return these, order[first[these] + np.arange(len(these)) - these.searchsorted(these)]
