"""Each vehicle's trip along the site.

A vehicle's motion is the time at which it reaches each point of a fixed grid along the road.
One that would come too close to its leader anywhere along the site either overtakes, or has its
motion blended with the leader's just enough to keep the headway.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from passby.simulator.fleet import FLEET, draw_label
from passby.simulator.road import LANE_WIDTH_M, NEAR_LANE_M, VERGE_M
from passby.simulator.traffic import GRID_STEP_M, KMH, SPEED_LIMITS_KMH, RoadSection, Traffic
from passby.simulator.trips import Arrival, Manoeuvre, Trip
from roadside.arrays import Floats
from roadside.messages.message import Direction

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
        speeds[np.argmin(speeds)] = GRID_STEP_M / random.uniform(*_STOP_S)
        return speeds
    if manoeuvre == "hard_braking":
        slowed = (cruise / 4) ** 2 + 2 * _HARD_BRAKING_M_S2 * np.maximum(-past_m, 0)
        return np.minimum(cruise, np.sqrt(slowed))
    acceleration = random.uniform(-1, 1) * traffic.acceleration_m_s2
    squared = cruise**2 + 2 * acceleration * np.clip(along_m, -section.half_m, section.half_m)
    return np.sqrt(np.clip(squared, *np.square(np.multiply(SPEED_LIMITS_KMH, KMH))))
