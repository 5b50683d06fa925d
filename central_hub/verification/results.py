"""What a verification finds. The names are those of `passby verify --json`. Intervals are 95%."""

import math
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Z = 1.96


@dataclass(frozen=True)
class Measured:
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Tolerances:
    count_error: float
    found: float
    classed: float
    direction: float


@dataclass(frozen=True)
class Check:
    name: str
    estimate: Measured
    tolerance: float
    passed: bool
    certain: bool  # whether the whole interval is on that side of the tolerance


@dataclass(frozen=True)
class GroupResult:
    """Of one class or one direction."""

    tallied: int
    counted: int
    count_error: Measured | None
    recall: Measured | None  # interval counts give none


@dataclass(frozen=True)
class BinResult:
    start: datetime
    end: datetime
    tallied: int
    counted: int
    count_error: float | None


@dataclass(frozen=True)
class SpeedResult:
    """Of the vehicles that have a speed on both sides. An error is ours less the reference's."""

    count: int
    mean_error_kmh: Measured
    mean_absolute_error_kmh: float
    reference_mean_kmh: float
    mean_kmh: float
    reference_p85_kmh: float
    p85_kmh: float


@dataclass(frozen=True)
class ClockResult:
    """How far the reference's clock was ahead, as the compared time began and as it ended."""

    set_by: Literal["traffic", "option", "review", "nothing"]
    ahead_s: float
    ahead_at_end_s: float


@dataclass(frozen=True)
class Verification:
    passed: bool
    tallied: int
    counted: int
    left_out: int  # of the reference's vehicles: trained on, tallied twice, or not observed
    checks: list[Check]
    classes: dict[str, GroupResult]
    confusion: dict[str, dict[str, int]]  # by tallied class, then by ours
    directions: dict[str, GroupResult]
    bins: list[BinResult]
    speed: SpeedResult | None
    clock: ClockResult
    start: datetime
    end: datetime
    compared_s: float
    source: str
    reference: str
    notes: list[str]


def check(name: str, estimate: Measured, tolerance: float) -> Check:
    least, most = (-tolerance, tolerance) if name == "count_error" else (tolerance, math.inf)
    inside = least <= estimate.low and estimate.high <= most
    outside = estimate.high < least or estimate.low > most
    return Check(name, estimate, tolerance, least <= estimate.value <= most, inside or outside)


def count_error(tallied: int, counted: int, variance: float) -> Measured:
    """`variance` is that of the difference: for Poisson misses and extras, their number.

    Adding one of each keeps the margin above zero.
    """
    error, margin = (counted - tallied) / tallied, Z * math.sqrt(variance + 2) / tallied
    return Measured(error, max(error - margin, -1), error + margin)


def share(count: int, total: int) -> Measured:
    """Wilson's interval."""
    centre = (count + Z**2 / 2) / (total + Z**2)
    margin = Z * math.sqrt(count * (total - count) / total + Z**2 / 4) / (total + Z**2)
    return Measured(count / total, max(centre - margin, 0), min(centre + margin, 1))
