"""The motion model: when a vehicle reaches each place along the road.

The state is that time and the slowness, in seconds a metre, which is negative for a vehicle that
travels backward. Slowness drifts as a random walk over distance: the nearly-constant-velocity
model (Bar-Shalom, Li and Kirubarajan, 2001, section 6.2.2), with place and time exchanged. A
vehicle is steady or changes its speed, which sets the drift. In one step it may also stop or brake
hard, and so lose any time and go on at any speed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from central_hub.fusion.detections import SAME_PLACE_M, Detections
from roadside.arrays import Flags, Floats, Indices

SLOWEST_S_PER_M = 3.6 / 8  # a margin below 10 km/h
FASTEST_S_PER_M = 3.6 / 170  # a margin above 130 km/h; anything faster did not come along the road
LONGEST_STOP_S = 40.0
DRIFT_M = 15.0  # a drift is the relative change of speed over this distance
_ANY_TIME = 1e4  # a variance, which leaves a track's time free


@dataclass(frozen=True)
class Tracks:
    """A column for each track. An array with two axes has a row for each node."""

    peaks: Indices
    hits: Flags  # whether that peak lies on the track
    slowness: Floats  # from the first node to the last
    drift: Floats
    stop: Indices  # the node just beyond its stop, or 0
    times_s: Floats
    cost: Floats  # of the freedom that the curve has and uses, in nats

    @classmethod
    def unfitted(
        cls, peaks: Indices, hits: Flags, slowness: Floats, drift: Floats, stop: Indices | int = 0
    ) -> Self:
        blank = np.zeros(len(slowness))
        stop = np.broadcast_to(stop, len(blank))
        return cls(peaks, hits, slowness, drift, stop, np.zeros(peaks.shape), blank)

    def __len__(self) -> int:
        return len(self.slowness)

    def __getitem__(self, kept: Indices) -> Self:
        return type(self)(*(column.take(kept, axis=-1) for column in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*(np.concatenate(each, axis=-1) for each in columns))

    def moved(self, places_m: Floats) -> Flags:
        """False where all its peaks lie at one place, so that they give no speed."""
        last_m = places_m[::-1][self.hits[::-1].argmax(axis=0)]
        return last_m - places_m[self.hits.argmax(axis=0)] >= SAME_PLACE_M


def predict(state: Floats, step_m: float, drift_per_m: Floats) -> None:
    """Move the state on. Its rows are time, slowness, and their variances around the covariance."""
    time_s, slowness, time_variance, covariance, slowness_variance = state
    added = drift_per_m * step_m
    time_s += step_m * slowness
    time_variance += step_m * (2 * covariance + step_m * (slowness_variance + added / 3))
    covariance += step_m * (slowness_variance + added / 2)
    slowness_variance += added


def update(state: Floats, error_s: Floats, precision: Floats) -> None:
    """The Kalman update. `precision` is that of the error, and 0 where there is no peak."""
    time_s, slowness, time_variance, covariance, slowness_variance = state
    time_gain, slowness_gain = precision * time_variance, precision * covariance
    time_s += time_gain * error_s
    slowness += slowness_gain * error_s
    slowness_variance -= slowness_gain * covariance
    covariance -= time_gain * covariance
    time_variance -= time_gain * time_variance


def drift_per_m(drift: Floats | float, slowness: Floats) -> Floats:
    return (drift * slowness) ** 2 / DRIFT_M


def fit(
    batch: Detections,
    tracks: Tracks,
    slowness_sd: Floats | float = SLOWEST_S_PER_M,
    variances: Floats | None = None,
) -> Tracks:
    """Fit the model to the hits, by a Kalman filter and smoother (Durbin and Koopman, 2012, 4.4).

    A peak far from its track gets less weight, as under Student's law. With the cost, the peaks'
    densities about the curve give the likelihood of the track for a flat prior on its slowness.
    """
    places_m, hits, tail = batch.places_m, tracks.hits, batch.tuned.tail
    steps_m = np.diff(places_m, prepend=places_m[0]).tolist()
    heard_s = batch.times_s[tracks.peaks]
    variances = (batch.variances if variances is None else variances)[tracks.peaks]
    first = hits.argmax(axis=0)
    state = np.zeros((5, len(tracks)))
    state[0] = heard_s[first, np.arange(len(first))]
    state[0] -= tracks.slowness * (places_m[first] - places_m[0])
    state[1], state[2], state[4] = tracks.slowness, _ANY_TIME, slowness_sd**2
    drifts, has_stops = drift_per_m(tracks.drift, tracks.slowness), tracks.stop.any()

    times_s, time_variances, covariances, errors_s, precisions = np.empty((5, *hits.shape))
    for node, step_m in enumerate(steps_m):
        predict(state, step_m, drifts)
        if has_stops and node:
            state[2::2] += np.outer([LONGEST_STOP_S**2 / 9, 0.1**2], tracks.stop == node)
        times_s[node], time_variances[node], covariances[node] = state[0], state[2], state[3]
        errors_s[node] = error_s = (heard_s[node] - state[0]) * hits[node]
        surprise = error_s**2 / (state[2] + variances[node])
        variances[node] *= np.maximum((tail + surprise) / (tail + 1), 1)
        precisions[node] = hits[node] / (state[2] + variances[node])
        update(state, error_s, precisions[node])

    time_pull, slowness_pull = np.zeros((2, len(tracks)))
    for node in reversed(range(len(steps_m))):
        moved_s = time_variances[node] * time_pull + covariances[node] * slowness_pull
        time_pull += precisions[node] * (errors_s[node] - moved_s)
        times_s[node] += time_variances[node] * time_pull + covariances[node] * slowness_pull
        slowness_pull += steps_m[node] * time_pull

    cost = precisions * errors_s**2 - hits * (heard_s - times_s) ** 2 / variances
    cost += hits * np.log1p(time_variances / variances)
    cost = cost.sum(axis=0) / 2 - np.log(2 * np.pi * _ANY_TIME**0.5 * slowness_sd)
    slowness = (times_s[-1] - times_s[0]) / batch.length_m if batch.length_m else tracks.slowness
    return replace(tracks, slowness=slowness, times_s=times_s, cost=cost)
