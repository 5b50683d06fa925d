"""Tells a report's reader what the directions and speeds from a microphone pair rest on."""

from collections.abc import Collection

import numpy as np

from central_hub.counts.traffic import HEADINGS, ObservedTraffic

Lane = tuple[str, float | None]  # a direction, and the distance that was used for it


def named_lanes(lanes_m: tuple[float, ...] | None) -> list[Lane]:
    return list(zip(HEADINGS, lanes_m or (), strict=False))


def with_site_pair_notes(
    traffic: ObservedTraffic, lanes_m: tuple[float, ...] | None
) -> ObservedTraffic:
    """`lanes_m` is that of `Site.pair_lanes_m`."""
    if lanes_m is None:
        return traffic
    note = "That is the site file of today. Each vehicle keeps the speed that it was given."
    return with_pair_notes(traffic, named_lanes(lanes_m)).noting(note)


def with_pair_notes(traffic: ObservedTraffic, lanes: Collection[Lane]) -> ObservedTraffic:
    vehicles = traffic.vehicles
    note = "Directions are from a microphone pair: forward is from its first towards its second."
    if unknown := np.count_nonzero(vehicles["heading"] == HEADINGS.index("unknown")):
        note += f" It gave none for {unknown:,} of {len(vehicles):,} vehicles."
    distances = [
        f"{lane_m:g} m {direction}"
        for direction, lane_m in sorted({lane for lane in lanes if lane[1]}, reverse=True)
    ]
    if not distances:
        return traffic.noting(note, "There are no speeds, as the lanes' distances were not given.")
    measured = np.count_nonzero(~np.isnan(vehicles["speed_kmh"]))
    return traffic.noting(
        note,
        f"Speeds rest on the given distances from the pair to the lanes: {', '.join(distances)}."
        " If a distance is 10% too long, every speed in that lane is 10% too high."
        " A vehicle in any other lane has a wrong speed."
        f" {measured:,} of {len(vehicles):,} vehicles were heard clearly enough for a speed.",
    )
