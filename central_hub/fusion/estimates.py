"""Each chosen track's direction and speed, where they are known and not guessed."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from central_hub.fusion.calibration import LEAST_OFFSET_S
from central_hub.fusion.detections import SAME_PLACE_M, Detections
from central_hub.fusion.likelihood import width_errors
from central_hub.fusion.motion import FASTEST_S_PER_M, Tracks, drift_per_m, fit
from central_hub.fusion.selection import Selection
from roadside.arrays import Flags, Floats

ENOUGH_VOTES = 3  # for a line and a check on it, with no help from shoulders
WRONG_SPEED = 0.2  # a speed this far off is wrong, and not just inexact
FREE_CLOCK_MOST_S = 1.0  # the hub corrects a clock that is further out
# The order of peaks that are too close still says a little. Its error, in a usual vehicle's times:
_ORDER_SD = 0.5


class TrackEstimates(NamedTuple):
    tracks: Tracks
    signs: Floats  # 1 for forward, -1 for backward, and 0 if unknown
    speeds_kmh: Floats  # NaN if unknown
    is_vehicle: Flags


def estimate(batch: Detections, choice: Selection) -> TrackEstimates:
    tuned, tracks = batch.tuned, _on_own_votes(batch, choice)
    moved, own = tracks.moved(batch.places_m), choice.owns & tracks.hits
    mixed, free_clocks = choice.is_near(tuned.mixed_s), _free_clocks(batch, tracks)
    variances = batch.variances[tracks.peaks] + (FREE_CLOCK_MOST_S / 2) ** 2 * free_clocks
    variances += tuned.shoulder_jitter_s**2 * mixed
    slowness, usual = np.abs(tracks.slowness) + 1e-9, batch.learnt.speeds.usual_slowness
    # A shoulder was taken for lying near the track, so it does not confirm the speed.
    slowness_sd = _slowness_sd(batch, tracks, own & batch.is_vote[tracks.peaks], variances)
    direction_chances, speed_chances = _chances(choice)
    # A free clock's error may have reversed a quick vehicle's peaks.
    is_free: Flags = (free_clocks & own).sum(axis=0) > 0
    reversible = is_free * FREE_CLOCK_MOST_S / max(batch.length_m, SAME_PLACE_M) - FASTEST_S_PER_M
    is_timed = moved & (slowness > np.maximum(reversible, FASTEST_S_PER_M))
    # A sound that clearly reached the nodes all at once came through the air or the ground.
    is_at_once = moved & ~is_timed & (slowness + 2 * slowness_sd < usual / 2)
    is_vehicle = ~is_at_once | (own.sum(axis=0) < ENOUGH_VOTES)
    is_vehicle &= ~_is_part_of_another(batch, choice)

    # One peak gives a direction only if another place could have heard the vehicle in step.
    has_witness = (batch.working_at(tracks.times_s) * ~tracks.hits).sum(axis=0) > 0.5
    has_direction = is_timed | ~moved & ~is_free & has_witness & (batch.length_m >= SAME_PLACE_M)
    has_direction &= direction_chances > tuned.least_direction_chance
    paired_signs = np.sign((batch.signs[tracks.peaks] * own).sum(axis=0))
    lane_signs = _lane_signs(batch, tracks, own, ~is_free) * (moved & ~is_timed)
    signs = np.where(paired_signs, paired_signs, lane_signs)
    signs = np.where(has_direction, np.sign(tracks.slowness), signs)

    # The error is judged near the usual speed. If each vehicle's own speed decided, the fast ones
    # would have none, and the site's mean would be too low.
    is_timed &= has_direction & (speed_chances > tuned.least_speed_chance)
    precisions = is_timed * (np.minimum(usual, 1.5 * slowness) / slowness_sd) ** 2
    is_known = precisions > tuned.most_speed_sd**-2
    is_known |= is_timed & _widths_agree(batch, tracks, own & ~mixed & ~free_clocks)
    # A pair gives no speed where its curve is poor, so any that it gives is good enough.
    paired_kmh = batch.speeds_kmh[tracks.peaks]
    paired = np.nan_to_num(own * (paired_kmh / batch.speed_sds_kmh[tracks.peaks]) ** 2)
    logs = precisions * np.log(3.6 / slowness) + np.nansum(paired * np.log(paired_kmh), axis=0)
    speeds_kmh = np.exp(logs / np.maximum(precisions + paired.sum(axis=0), 1e-9))
    speeds_kmh[~is_known & ~paired.any(axis=0)] = np.nan
    return TrackEstimates(tracks, signs, speeds_kmh, is_vehicle)


def _is_part_of_another(batch: Detections, choice: Selection) -> Flags:
    """A long vehicle's engine and its trailer can each make a peak, and those of one line up."""
    tracks, owns = choice.tracks, choice.owns
    cast = owns & batch.is_vote[tracks.peaks]
    votes = cast.sum(axis=0)
    is_heavy = 2 * (batch.is_heavy[tracks.peaks] & cast).sum(axis=0) >= votes
    is_heavy &= tracks.moved(batch.places_m)
    lasts_s = batch.tuned.longest_vehicle_m * is_heavy * np.abs(tracks.slowness)
    # The last two axes are the part, and the whole.
    apart_s = np.abs(batch.times_s[tracks.peaks][:, :, None] - tracks.times_s[:, None])
    is_within = (apart_s * owns[:, :, None]).max(axis=0) < lasts_s
    is_within &= (np.outer(tracks.slowness, tracks.slowness) > 0) & (2 * votes[:, None] <= votes)
    return is_within.any(axis=1)


def _lane_signs(batch: Detections, tracks: Tracks, own: Flags, in_step: Flags) -> Floats:
    """For peaks too close in time: a vehicle is louder at the nodes beside its lane."""
    heard_db, speeds = batch.levels_db[tracks.peaks], batch.learnt.speeds
    known = own & np.isfinite(heard_db)
    lanes_db = batch.lanes_db - (batch.lanes_db * known).sum(axis=0) / known.sum(axis=0).clip(1)
    odds = 2 * np.where(known, heard_db * lanes_db, 0).sum(axis=0) / batch.learnt.level_sd_db**2
    timing = 2 * tracks.slowness / speeds.usual_slowness / _ORDER_SD**2 * in_step
    forward, backward = np.log(speeds.density(np.array([1, -1]) * speeds.usual_slowness))
    odds += (timing + forward - backward) * known.any(axis=0)
    least = batch.tuned.least_direction_chance
    return np.sign(odds) * (np.abs(odds) > np.log(least / (1 - least)))


def _on_own_votes(batch: Detections, choice: Selection) -> Tracks:
    """Where a track's own votes suffice, they alone shape it. They are timed best, and shoulders
    are found too late for its first publication."""
    tracks = choice.tracks
    is_vote = batch.is_vote[tracks.peaks]
    own = choice.owns & is_vote
    enough = own.sum(axis=0) >= ENOUGH_VOTES
    shaping = replace(tracks, hits=np.where(enough, own, tracks.hits))
    # In coarse steps, so that what is learnt meanwhile seldom revises a published vehicle.
    scale = 2 ** max(round(np.log2(batch.learnt.jitter_scale)), 0)
    refitted = fit(batch, shaping, variances=batch.variances_at(scale))
    moved = shaping.moved(batch.places_m)
    return replace(
        tracks,
        hits=tracks.hits & (is_vote | ~enough),
        times_s=np.where(moved, refitted.times_s, tracks.times_s),
        slowness=np.where(moved, refitted.slowness, tracks.slowness),
    )


def _slowness_sd(batch: Detections, tracks: Tracks, own: Flags, variances: Floats) -> Floats:
    """As for the slope of a line through its own peaks, and a change of speed beyond them."""
    places_m, weights = batch.places_m[:, None], own / variances + 1e-9
    along_m = places_m - (places_m * weights).sum(axis=0) / weights.sum(axis=0)
    heard_m, working_m = (
        np.ptp(np.where(nodes, places_m, batch.places_m[own.argmax(axis=0)]), axis=0)
        for nodes in (own, own | (batch.working_at(tracks.times_s) > 0.5))
    )
    beyond_m = working_m - heard_m
    drifted = np.sqrt(drift_per_m(batch.tuned.changing_drift, tracks.slowness) * beyond_m / 3)
    drifted *= beyond_m / np.maximum(working_m, SAME_PLACE_M)
    return np.hypot(((weights * along_m**2).sum(axis=0) + 1e-9) ** -0.5, drifted)


def _widths_agree(batch: Detections, tracks: Tracks, clear: Flags) -> Flags:
    """Whether the widths of its passes, which are a second measure of speed, confirm the first."""
    law = batch.learnt.widths
    # The distances are learnt from the speeds, so they would also confirm a wrong clock.
    is_mistimed = batch.learnt.jitter_scale * batch.tuned.jitter_s > LEAST_OFFSET_S
    if not law.holds or law.distance_sd > WRONG_SPEED or is_mistimed:
        return np.zeros(len(tracks), np.bool_)
    errors = np.where(clear, width_errors(batch, tracks), 0)
    counts = clear.sum(axis=0)
    return (counts > 1) & (np.abs(errors.sum(axis=0)) < WRONG_SPEED / 2 * counts)


def _free_clocks(batch: Detections, tracks: Tracks) -> Flags:
    """The peaks timed by a clock that nothing keeps in step with the other nodes' clocks."""
    is_one_board = len({vote.boot or vote.node for vote in batch.votes}) == 1
    if is_one_board or batch.clocks_are_checked:
        return np.zeros(tracks.peaks.shape, np.bool_)
    votes = batch.votes_of(tracks.peaks.ravel() * tracks.hits.ravel())
    return np.array([vote.clock_synchronised is False for vote in votes], np.bool_).reshape(
        tracks.peaks.shape
    )


def _chances(choice: Selection) -> tuple[Floats, Floats]:
    """That a vehicle of each track's direction passed through its peaks, and one of its speed."""
    likely = np.flatnonzero(choice.chances > 1e-3)
    rivals, tracks = choice.candidates[likely], choice.tracks
    same = (rivals.peaks * rivals.hits)[:, None] == np.where(choice.owns, tracks.peaks, -1)[
        :, :, None
    ]
    weights = same.sum(axis=0) * choice.chances[likely] / choice.owns.sum(axis=0)[:, None]
    weights /= weights.sum(axis=1, keepdims=True).clip(1e-9, 1)
    ratios = rivals.slowness / (tracks.slowness[:, None] + 1e-12)
    return np.vecdot(weights, ratios > 0), np.vecdot(weights, np.abs(ratios - 1) < WRONG_SPEED)
