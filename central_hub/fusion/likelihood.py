"""A track's score: the log odds that a vehicle made its peaks, and not clutter.

This is the track score of multiple hypothesis tracking (Blackman and Popoli, 1999, chapter 6). It
is split in two, since one peak can be the merged sound of two vehicles, and only one owns it:

- the base is the score of a vehicle that owns no peak, and so was missed by every node;
- a gain is what it adds by owning one.
"""

from typing import NamedTuple

import numpy as np

from central_hub.fusion.clutter import hiding_chance
from central_hub.fusion.detections import Detections
from central_hub.fusion.motion import Tracks
from central_hub.fusion.widths import log_distances
from roadside.arrays import Floats, Indices

WRONG_PAIR_SHARE = 0.05  # of a pair's directions and speeds; the most that its figures allow


class Scores(NamedTuple):
    base: Floats
    gains: Floats  # with a row for each node; -inf where the track has no peak
    misses: Floats  # the part of `base` from nodes with no peak on the track

    def of(self, columns: Indices) -> "Scores":
        return Scores(*(part.take(columns, axis=-1) for part in self))

    def joined(self, other: "Scores") -> "Scores":
        return Scores(*(np.concatenate(both, axis=-1) for both in zip(self, other, strict=True)))

    @property
    def best(self) -> Floats:
        """If no other vehicle wants its peaks."""
        return self.base + np.maximum(self.gains, 0).sum(axis=0)


def score_tracks(batch: Detections, tracks: Tracks) -> Scores:
    tuned, peaks = batch.tuned, tracks.peaks
    working = batch.working_at(tracks.times_s)
    p_detect = batch.p_detect[:, None]
    hidden = tuned.hidden_share * hidden_chance(batch, tracks)
    missed = np.log(1 - working * p_detect * (1 - hidden))

    variances = batch.variances[peaks]
    errors = (batch.times_s[peaks] - tracks.times_s) ** 2 / variances
    gains = batch.odds[peaks] - np.log(2 * np.pi * variances) / 2 + _student(errors, tuned.tail)
    # A shoulder does not undo a miss: it is there only because the pass was hidden.
    gains += batch.is_vote[peaks] * (np.log(p_detect) - missed) + _levels(batch, tracks)
    if batch.learnt.widths.holds:
        gains += _widths(batch, tracks)
    if batch.signs.any():
        gains += _pairs(batch, tracks)

    shares = np.where(tracks.drift > tuned.steady_drift, tuned.changing_share, 1)
    shares = np.where(tracks.stop, tuned.stop_share, shares)
    births = batch.vehicles_per_s * shares * batch.learnt.speeds.density(tracks.slowness)
    base = np.log(births) - tracks.cost + missed.sum(axis=0)
    return Scores(base, np.where(tracks.hits, gains, -np.inf), (missed * ~tracks.hits).sum(axis=0))


def hidden_chance(batch: Detections, tracks: Tracks) -> Floats:
    """How well other sound covers each track at each node. A far lane or a quiet car needs less."""
    lane_db = batch.lanes_db * np.sign(tracks.slowness)
    heard_db = batch.levels_db[tracks.peaks] - lane_db
    known = tracks.hits & np.isfinite(heard_db)
    # A loud peak may be another vehicle's, so only quiet ones count.
    own_db = np.where(known, heard_db, 0).sum(axis=0) / (known.sum(axis=0) + 1)
    own_db = batch.tuned.feature_weight * np.minimum(own_db, 0)
    return hiding_chance(batch.level_at(tracks.times_s) - lane_db - own_db, batch.tuned)


def _student(squares: Floats, tail: float) -> Floats:
    """The log density, less that at the centre."""
    return -(tail + 1) / 2 * np.log1p(squares / tail)


def _levels(batch: Detections, tracks: Tracks) -> Floats:
    """The evidence in the levels of its votes.

    A loud vehicle is loud at every node, and louder at the nodes beside its lane.
    """
    heard_db = batch.levels_db[tracks.peaks]
    known = tracks.hits & batch.is_vote[tracks.peaks] & np.isfinite(heard_db)
    lane_db = batch.lanes_db * np.sign(tracks.slowness)
    heard_db = np.where(known, heard_db, 0)
    count = np.maximum(known.sum(axis=0), 1)
    level_db = (known * (heard_db - lane_db)).sum(axis=0) / count + lane_db
    freedom = 1 - 1 / count
    local = batch.learnt.level_sd_db**2 / np.maximum(freedom, 0.5)
    all_db = batch.levels_db[batch.is_vote & np.isfinite(batch.levels_db)]
    overall = max(float(all_db @ all_db) / max(len(all_db), 1), 2 * batch.learnt.level_sd_db**2)
    errors = ((heard_db - level_db) / np.maximum(freedom, 0.5)) ** 2 / local
    tail = batch.tuned.tail
    odds = _student(errors, tail) - _student(heard_db**2 / overall, tail)
    odds += np.log(overall / local) / 2
    return batch.tuned.feature_weight * freedom * known * odds


def width_errors(batch: Detections, tracks: Tracks) -> Floats:
    """How much wider each vote is than its track should make it, as a logarithm; or NaN."""
    lanes = batch.learnt.widths.lanes(batch.nodes)[:, (tracks.slowness > 0).astype(np.intp)]
    is_vote = tracks.hits & batch.is_vote[tracks.peaks]
    widths_s = np.where(is_vote, batch.widths_s[tracks.peaks], np.nan)
    return log_distances(widths_s, tracks.slowness) - lanes


def _widths(batch: Detections, tracks: Tracks) -> Floats:
    """The evidence in the widths. A long vehicle is wide at every node, so only two count fully."""
    law, tail = batch.learnt.widths, batch.tuned.tail
    errors = width_errors(batch, tracks)
    usual_s = np.median(batch.widths_s[batch.is_vote])
    unusual = np.log(np.maximum(batch.widths_s, 1e-3) / usual_s)[tracks.peaks]
    odds = _student((errors / law.distance_sd) ** 2, tail) + np.log(law.width_sd / law.distance_sd)
    odds -= _student((unusual / law.width_sd) ** 2, tail)
    shares = 2 / np.maximum(np.isfinite(errors).sum(axis=0), 2) * (tracks.stop == 0)
    return batch.tuned.feature_weight * shares * np.nan_to_num(odds)


def _pairs(batch: Detections, tracks: Tracks) -> Floats:
    """The evidence in the directions and speeds that microphone pairs measured."""
    agrees = batch.signs[tracks.peaks] * np.sign(tracks.slowness)
    speeds_kmh = batch.speeds_kmh[tracks.peaks]
    spread = np.hypot(batch.speed_sds_kmh[tracks.peaks] / speeds_kmh, batch.tuned.most_speed_sd)
    errors = np.log(speeds_kmh * (np.abs(tracks.slowness) + 1e-9) / 3.6) / spread
    # Against a speed that is known only to within a factor of e.
    alike = np.nan_to_num(np.exp(-(errors**2) / 2) / (spread * np.sqrt(2 * np.pi)), nan=1)
    right = 1 - WRONG_PAIR_SHARE
    odds = (1 + agrees * (2 * right - 1)) * (right * alike + WRONG_PAIR_SHARE)
    return np.log(odds)
