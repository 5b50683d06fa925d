"""Who drives past, when and how. No sound is made here.

A vehicle's motion is the time at which it reaches each point of a fixed grid along the road.
One that would come too close to its leader anywhere along the site either overtakes, or has its
motion blended with the leader's just enough to keep the headway.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from passby.simulator.fleet import FLEET, draw_label
from passby.simulator.road import AUDIBLE_M, LANE_WIDTH_M, NEAR_LANE_M, VERGE_M
from passby.simulator.trips import Arrival, Manoeuvre, Trip
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.messages.message import Direction

KMH = 1 / 3.6  # in metres a second
SPEED_LIMITS_KMH = (10.0, 130.0)
_GRID_STEP_M = 2.0
_EDGE_S = 3.0  # every vehicle passes every node at least this far inside the recording
_BUMPER_GAP_M = 2.0
_WANDER_M = 0.25  # how far drivers deviate from the middle of the lane
_PLATOON_SLACK_S = 0.2
_QUEUE_SLACK_S = 1.0
_QUEUE_KMH = (6.0, 14.0)
_QUEUE_WAVE_M = 40.0  # the length of one stop-and-go wave
_STOP_S = (8.0, 20.0)
_STOPPING_M_S2 = 2.5  # firm but comfortable
_HARD_BRAKING_M_S2 = 6.0  # near the grip of a dry road
_FAR_KMH = (80.0, 110.0)
_FAR_HEADWAY_S = 1.0
_IN_LANE = ("none", "queueing")


@dataclass(frozen=True)
class Traffic:
    """Flows are vehicles an hour; shares are of all vehicles."""

    flow: float = 500.0
    backward_flow: float = 0.0
    speeds_kmh: tuple[float, float] = (35.0, 70.0)
    headway_s: float = 2.0  # the least between cars in a lane, at every node
    mix: tuple[tuple[str, float], ...] = ()  # labels and their weights; by default, the voice's
    platoon_share: float = 0.0  # follow at about the least headway
    overtaking: bool = False  # keep their own speed, so the headway holds only mid-site
    acceleration_m_s2: float = 0.0  # each speeds up or slows down steadily by at most this
    queue_s: tuple[float, float] | None = None  # from when to when the forward lane has a queue
    wrong_way_share: float = 0.0
    stopping_share: float = 0.0
    hard_braking_share: float = 0.0
    far_flow: float = 0.0  # on a two-lane carriageway beyond the right-hand nodes
    far_separation_m: float = 20.0  # how much further from those it is than their near lane
    disturbances_per_hour: float = 0.0  # noises from a fixed place
    # These vehicles and no others, so the flows, the headway and the platoons do not apply.
    arrivals: tuple[Arrival, ...] | None = field(default=None, repr=False)

    @property
    def one_way(self) -> bool:
        if self.arrivals is None:
            return not self.backward_flow
        return all(arrival.direction == "forward" for arrival in self.arrivals)

    def __post_init__(self) -> None:
        most = 3600 / self.headway_s
        if max(self.flow, self.backward_flow) > most:
            raise UserError(
                "flow",
                f"a lane carries at most {most:.0f} vehicles an hour {self.headway_s:g} s apart",
                "Lower the flow or the headway",
            )
        for name, limits in (("speeds", self.speeds_kmh), ("queue", self.queue_s)):
            if limits and limits[0] > limits[1]:
                raise UserError(name, "the range is reversed", "Give the lower value first")
        if self.arrivals is not None and (self.queue_s or self.wrong_way_share):
            cause = "give each time and direction, so no queue or wrong-way driver can be added"
            raise UserError("arrivals", cause, "Leave out one or the other")
        if self.wrong_way_share and self.backward_flow:
            raise UserError("wrong way", "needs a one-way road", "Leave out the backward flow")
        if self.wrong_way_share + self.stopping_share + self.hard_braking_share > 1:
            raise UserError("shares", "add up to more than all vehicles", "Lower them")


class RoadSection:
    """The road from the first node to the last, for as long as it is recorded."""

    def __init__(self, first_m: float, last_m: float, duration_s: float) -> None:
        self.duration_s = duration_s
        self.middle_m = (first_m + last_m) / 2
        self.half_m = max((last_m - first_m) / 2, _GRID_STEP_M)
        self._steps = math.ceil((self.half_m + AUDIBLE_M) / _GRID_STEP_M)
        self.progress_m: Floats = np.arange(-self._steps, self._steps + 1.0) * _GRID_STEP_M
        self.between_m = self.progress_m[1:] - _GRID_STEP_M / 2
        self.on_site = np.abs(self.progress_m) < self.half_m + _GRID_STEP_M

    def elapsed_s(self, speeds_m_s: Floats) -> Floats:
        times_s = np.concatenate(([0.0], np.cumsum(_GRID_STEP_M / speeds_m_s)))
        return times_s - times_s[self._steps]

    def ends_s(self, elapsed_s: Floats) -> Floats:
        return np.interp((-self.half_m, self.half_m), self.progress_m, elapsed_s)

    def holds(self, trip: Trip) -> bool:
        enters_s, leaves_s = trip.offset_s + self.ends_s(trip.elapsed_s)
        return bool(enters_s >= _EDGE_S and leaves_s <= self.duration_s - _EDGE_S)


def own_trips(traffic: Traffic, section: RoadSection, seed: int) -> list[Trip]:
    """The vehicles that the site should count, in the order that they cross its middle."""
    if traffic.arrivals is not None:
        return list(_listed_trips(traffic, section, seed))
    backward = replace(traffic, flow=traffic.backward_flow, queue_s=None)
    trips = [
        *lane_trips(
            traffic, section, "forward", LANE_WIDTH_M / 2, np.random.default_rng([seed, 0])
        ),
        *lane_trips(
            backward, section, "backward", -LANE_WIDTH_M / 2, np.random.default_rng([seed, 1])
        ),
    ]
    return sorted(filter(section.holds, trips), key=lambda trip: trip.offset_s)


def far_trips(traffic: Traffic, section: RoadSection, seed: int) -> list[Trip]:
    """The vehicles on the other carriageway: heard, but not to be counted."""
    far = Traffic(
        traffic.far_flow / 2, speeds_kmh=_FAR_KMH, headway_s=_FAR_HEADWAY_S, mix=traffic.mix
    )
    nearest_m = VERGE_M + NEAR_LANE_M + traffic.far_separation_m
    return [
        trip
        for lane, lateral_m in enumerate((nearest_m, nearest_m + LANE_WIDTH_M), start=2)
        for trip in lane_trips(
            far, section, "forward", lateral_m, np.random.default_rng([seed, lane])
        )
    ]


def lane_trips(
    traffic: Traffic,
    section: RoadSection,
    direction: Direction,
    lane_m: float,
    random: np.random.Generator,
) -> Iterator[Trip]:
    """One lane's vehicles, whether or not the recording holds their whole trip."""
    leader: Trip | None = None
    offset_s = 0.0
    while traffic.flow and offset_s < section.duration_s:
        label = draw_label(traffic.mix, None, random)
        manoeuvre = _choose_manoeuvre(traffic, offset_s, random)
        elapsed_s = section.elapsed_s(_speeds_m_s(traffic, section, manoeuvre, random))
        least_s = _least_headway_s(traffic, leader, label)
        offset_s += least_s + _slack_s(traffic, least_s, manoeuvre, random)
        if leader:
            spare_s = offset_s - leader.offset_s - least_s
            manoeuvre, elapsed_s = _follow(traffic, section, leader, spare_s, manoeuvre, elapsed_s)
        arrival = Arrival(round(offset_s, 3), direction)
        trip = _trip(section, arrival, label, lane_m, manoeuvre, elapsed_s, random)
        if manoeuvre in _IN_LANE:
            leader = trip
        yield trip


def _listed_trips(traffic: Traffic, section: RoadSection, seed: int) -> Iterator[Trip]:
    """The traffic's arrivals. A driver who is too close to the leader changes speed, not time."""
    random = np.random.default_rng([seed, 0])
    leaders: dict[Direction, Trip] = {}
    recorded = (each for each in traffic.arrivals or () if 0 <= each.offset_s < section.duration_s)
    for arrival in sorted(recorded, key=lambda each: each.offset_s):
        label = draw_label(traffic.mix, arrival.label, random)
        manoeuvre = _choose_manoeuvre(traffic, arrival.offset_s, random)
        speeds_m_s = _speeds_m_s(traffic, section, manoeuvre, random, arrival.speed_kmh)
        elapsed_s = section.elapsed_s(speeds_m_s)
        if leader := leaders.get(arrival.direction):
            spare_s = max(arrival.offset_s - leader.offset_s - _bumper_headway_s(leader, label), 0)
            manoeuvre, elapsed_s = _follow(traffic, section, leader, spare_s, manoeuvre, elapsed_s)
        lane_m = LANE_WIDTH_M / 2 * (1 if arrival.direction == "forward" else -1)
        trip = _trip(section, arrival, label, lane_m, manoeuvre, elapsed_s, random)
        if manoeuvre in _IN_LANE:
            leaders[arrival.direction] = trip
        yield trip


def _follow(
    traffic: Traffic,
    section: RoadSection,
    leader: Trip,
    spare_s: float,
    manoeuvre: Manoeuvre,
    elapsed_s: Floats,
) -> tuple[Manoeuvre, Floats]:
    """The motion of a driver who may gain only `spare_s` on the leader anywhere along the site."""
    if manoeuvre in _IN_LANE:
        gained_s = np.max((leader.elapsed_s - elapsed_s)[section.on_site])
        if gained_s > spare_s and traffic.overtaking and manoeuvre == "none":
            manoeuvre = "overtaking"
        elif gained_s > max(spare_s, 0):
            elapsed_s = leader.elapsed_s + (elapsed_s - leader.elapsed_s) * spare_s / gained_s
    return manoeuvre, elapsed_s


def _trip(
    section: RoadSection,
    arrival: Arrival,
    label: str,
    lane_m: float,
    manoeuvre: Manoeuvre,
    elapsed_s: Floats,
    random: np.random.Generator,
) -> Trip:
    other_lane = manoeuvre in ("overtaking", "wrong_way")
    return Trip(
        offset_s=arrival.offset_s,
        label=label,
        speed_kmh=float(2 * section.half_m / np.ptp(section.ends_s(elapsed_s)) / KMH),
        direction="backward" if manoeuvre == "wrong_way" else arrival.direction,
        manoeuvre=manoeuvre,
        lateral_m=(-lane_m if other_lane else lane_m) + random.normal(0, _WANDER_M),
        seed=int(random.integers(2**62)),
        middle_m=section.middle_m,
        progress_m=section.progress_m,
        elapsed_s=elapsed_s,
    )


def _choose_manoeuvre(traffic: Traffic, time_s: float, random: np.random.Generator) -> Manoeuvre:
    if traffic.queue_s and traffic.queue_s[0] <= time_s < traffic.queue_s[1]:
        return "queueing"
    shares: dict[Manoeuvre, float] = {
        "wrong_way": traffic.wrong_way_share,
        "stopping": traffic.stopping_share,
        "hard_braking": traffic.hard_braking_share,
    }
    draw = random.random()
    for manoeuvre, share in shares.items():
        draw -= share
        if draw < 0:
            return manoeuvre
    return "none"


def _least_headway_s(traffic: Traffic, leader: Trip | None, label: str) -> float:
    """From middle to middle. Long vehicles leave a car's clear gap, if the flow allows it."""
    if leader is None:
        return traffic.headway_s
    longer_m = _mean_length_m(leader.label, label) - FLEET["car"].length_m
    wanted_s = traffic.headway_s + longer_m / (leader.speed_kmh * KMH)
    return max(min(wanted_s, 3600 / traffic.flow), _bumper_headway_s(leader, label))


def _bumper_headway_s(leader: Trip, label: str) -> float:
    return (_mean_length_m(leader.label, label) + _BUMPER_GAP_M) / (leader.speed_kmh * KMH)


def _mean_length_m(*labels: str) -> float:
    return sum(FLEET.get(label, FLEET["car"]).length_m for label in labels) / len(labels)


def _slack_s(
    traffic: Traffic, least_s: float, manoeuvre: Manoeuvre, random: np.random.Generator
) -> float:
    """The gap beyond the least headway. Gaps between platoons grow, so that the flow holds."""
    if manoeuvre == "queueing":
        return random.exponential(_QUEUE_SLACK_S)
    mean_s = max(3600 / traffic.flow - least_s, 0)
    close_s = min(_PLATOON_SLACK_S, mean_s)
    share = traffic.platoon_share
    if random.random() < share:
        return random.exponential(close_s)
    return random.exponential((mean_s - share * close_s) / (1 - share))


def _speeds_m_s(
    traffic: Traffic,
    section: RoadSection,
    manoeuvre: Manoeuvre,
    random: np.random.Generator,
    speed_kmh: float | None = None,
) -> Floats:
    """The speed that the driver would like on each step of the grid."""
    along_m = section.between_m
    if manoeuvre == "queueing":
        waves = np.sin(2 * np.pi * (along_m / _QUEUE_WAVE_M + random.random()))
        return random.uniform(*_QUEUE_KMH) * KMH * (1 + waves / 2)
    cruise = (speed_kmh or random.uniform(*traffic.speeds_kmh)) * KMH
    past_m = along_m - random.uniform(-0.6, 0.6) * section.half_m
    if manoeuvre == "stopping":
        speeds = np.minimum(cruise, np.sqrt(2 * _STOPPING_M_S2 * np.abs(past_m)))
        speeds[np.argmin(speeds)] = _GRID_STEP_M / random.uniform(*_STOP_S)
        return speeds
    if manoeuvre == "hard_braking":
        slowed = (cruise / 4) ** 2 + 2 * _HARD_BRAKING_M_S2 * np.maximum(-past_m, 0)
        return np.minimum(cruise, np.sqrt(slowed))
    acceleration = random.uniform(-1, 1) * traffic.acceleration_m_s2
    squared = cruise**2 + 2 * acceleration * np.clip(along_m, -section.half_m, section.half_m)
    return np.sqrt(np.clip(squared, *np.square(np.multiply(SPEED_LIMITS_KMH, KMH))))
