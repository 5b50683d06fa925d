"""The baseline for fusion: a vehicle is a straight line through the nodes' pass times."""

from collections.abc import Mapping, Sequence

import numpy as np

from testkit.scoring import CountedVehicle

TOLERANCE_S = 0.8  # chosen on other seeds and recordists than the benchmarks use


def line_fit(
    times_s: Mapping[str, Sequence[float]],
    positions_m: Mapping[str, float],
    speeds_kmh: tuple[float, float] = (25, 130),
    least_fit: float = 0.24,
) -> list[CountedVehicle]:
    """Take the line that fits the most passes, remove those passes, and repeat.

    Both mappings are by node. A vehicle's time is when it crosses the middle of the site.
    `least_fit` is the share of a perfect fit at every node that a line needs.
    """
    nodes = [node for node in positions_m if len(times_s.get(node, ()))]
    if len({positions_m[node] for node in nodes}) < 2:
        return []
    middle_m = (min(positions_m.values()) + max(positions_m.values())) / 2
    along_m = np.array([positions_m[node] - middle_m for node in nodes])
    heard_s, fit = _candidates([np.sort(times_s[node]) for node in nodes], along_m, speeds_kmh)
    vehicles = []
    while (viable := fit.sum(axis=1) > max(1, least_fit * len(nodes))).any():
        heard_s, fit = heard_s[viable], fit[viable]
        best = fit.sum(axis=1).argmax()
        on_line = fit[best] > 0
        fit[(heard_s == heard_s[best]) & on_line] = 0
        if np.ptp(along_m[on_line]):  # nodes that face each other give no speed
            pace, time_s = np.polyfit(along_m[on_line], heard_s[best, on_line], 1).tolist()
            direction = "forward" if pace > 0 else "backward"
            vehicles.append(CountedVehicle(time_s, None, 3.6 / abs(pace), direction))
    return sorted(vehicles, key=lambda vehicle: vehicle.offset_s)


def _candidates(
    passes_s: list[np.ndarray], along_m: np.ndarray, speeds_kmh: tuple[float, float]
) -> tuple[np.ndarray, np.ndarray]:
    """Lines through every pass, at every pace (seconds a metre), in both directions.

    For each line and node: the time of the nearest pass, and how well it fits, from 0 to 1.
    """
    step = TOLERANCE_S / np.ptp(along_m) / 2
    paces = np.arange(3.6 / max(speeds_kmh), 3.6 / min(speeds_kmh) + step, step)
    lines_s = np.concatenate(
        [
            times_s[:, None] + pace * (along_m - from_m)
            for times_s, from_m in zip(passes_s, along_m, strict=True)
            for pace in (*paces, *-paces)
        ]
    )
    heard_s = np.column_stack(
        [
            times_s[np.searchsorted((times_s[1:] + times_s[:-1]) / 2, due_s)]
            for times_s, due_s in zip(passes_s, lines_s.T, strict=True)
        ]
    )
    return heard_s, np.maximum(1 - ((heard_s - lines_s) / TOLERANCE_S) ** 2, 0)
