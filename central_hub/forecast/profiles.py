"""What earlier days say about each step. Nothing here reads the step's own day from it onwards."""

import numpy as np

from central_hub.counts.local_time import DAY_S
from central_hub.forecast.counts import Counts
from central_hub.forecast.smoothing import fading_sum
from roadside.arrays import Floats, Indices

# Days are pooled all together, by kind (working day, Saturday, Sunday), or by weekday.
_POOL_OF_WEEKDAY = {"all": [0] * 7, "kind": [0, 0, 0, 0, 0, 1, 2], "weekday": list(range(7))}
# Name: pool, the weight that the past keeps at each new day, whether neighbouring steps are
# averaged in, and the fallback for when this profile has little data. Fast and slow
# profiles are both kept so that the regression can follow a change of level.
# These and the constants below were chosen on validation periods of five agencies' counts.
_PROFILES = {
    "any day": ("all", 0.8, False, None),
    "yesterday": ("all", 0.01, False, None),
    "kind": ("kind", 0.9, False, "any day"),
    "kind, fast": ("kind", 0.5, False, "any day"),
    "weekday": ("weekday", 0.88, False, "kind"),
    "weekday, slow": ("weekday", 0.97, False, "kind"),
    "any day, smooth": ("all", 0.8, True, None),
    "kind, smooth": ("kind", 0.9, True, "any day, smooth"),
    "weekday, smooth": ("weekday", 0.88, True, "kind, smooth"),
}
_FALLBACK_DAYS = {"kind": 1e-6, "weekday": 0.3}
_SMOOTHING_S = 1800
_SIMILAR_DAYS = 56
_SIMILARITY_HOURS = (1, 5)
_SIMILARITY_SHARPNESS = 2.8
_OTHER_DAY_WEIGHT = 0.43  # once for another weekday, and again for another kind of day


class Calendar:
    """Levels laid out by the local clock, a row for each day."""

    def __init__(self, counts: Counts, levels: Floats) -> None:
        first_day = counts.clock_s.min() // DAY_S
        self.places = (counts.clock_s - first_day * DAY_S) // counts.step_s
        per_day = counts.steps_per_day
        self.days = np.full((self.places.max() // per_day + 1, per_day), np.nan)
        # Of the hour that comes twice, keep the first.
        places, steps = np.unique(self.places, return_index=True)
        self.days.flat[places] = levels[steps]
        self.weekdays = (first_day + 3 + np.arange(len(self.days))) % 7
        self.step_s = counts.step_s


def usual_levels(calendar: Calendar) -> dict[str, Floats]:
    """Each profile's level for every step; NaN until that time of day has been seen."""
    pools, keeps, smooth, _ = zip(*_PROFILES.values(), strict=True)
    days = np.stack([calendar.days, _smoothed(calendar)], axis=1)
    pool_of = np.array([_POOL_OF_WEEKDAY[pool] for pool in pools]).T
    sources, profiles, keep = np.array(smooth, int), np.arange(len(pools)), np.array(keeps)[:, None]
    state = np.zeros((3, len(pools), 7, days.shape[2]))
    before = np.empty((2, len(pools), len(days), days.shape[2]))
    for day, weekday in enumerate(calendar.weekdays):
        past = state[:, profiles, pool_of[weekday]]
        before[:, :, day] = past[:2]
        total, weight, spread = past
        levels = days[day, sources]
        error = abs(levels - total / (weight + 1e-9)) * (weight > 0)
        # A holiday or a closure counts for less, the more unusual it is.
        trust = np.where(weight > 2, np.minimum(1, (spread + 1e-6) / (weight * error + 1e-6)), 1)
        updated = keep * past + [trust * levels, trust, error]
        state[:, profiles, pool_of[weekday]] = np.where(np.isnan(levels), past, updated)

    usual: dict[str, Floats] = {}
    totals, weights = before.reshape(2, len(pools), -1)[:, :, calendar.places]
    for (name, (pool, _, _, fallback)), total, weight in zip(
        _PROFILES.items(), totals, weights, strict=True
    ):
        if fallback:
            extra = _FALLBACK_DAYS[pool]
            usual[name] = (total + extra * usual[fallback]) / (weight + extra)
        else:
            usual[name] = total / np.where(weight > 0, weight, np.nan)
    return usual


def _smoothed(calendar: Calendar) -> Floats:
    reach = _SMOOTHING_S // calendar.step_s
    kernel = np.bartlett(2 * reach + 3)[1:-1]
    levels = calendar.days.ravel()
    total = np.convolve(np.nan_to_num(levels), kernel, "same")
    weight = np.convolve(~np.isnan(levels), kernel, "same")
    return (total / np.where(np.isnan(levels), np.nan, weight)).reshape(calendar.days.shape)


class SimilarDays:
    """Recent days, weighted by the similarity of their last hours to today's. It finds holidays."""

    def __init__(self, calendar: Calendar, spread: Floats) -> None:
        """`spread` is how far levels usually are from their profile, as known at each step."""
        per_day = calendar.days.shape[1]
        self._places = calendar.places
        levels = calendar.days.astype(np.float32).ravel()
        padded = np.append(np.full(_SIMILAR_DAYS * per_day, np.nan, np.float32), levels)
        self._weights = np.empty((_SIMILAR_DAYS, len(_SIMILARITY_HOURS), len(spread)), np.float32)
        self._earlier = []
        kinds = np.array(_POOL_OF_WEEKDAY["kind"])
        usual_distance = (3 * spread**2).astype(np.float32)
        today = self._places // per_day
        for ago, weights in enumerate(self._weights, 1):
            earlier = padded[(_SIMILAR_DAYS - ago) * per_day :][: len(levels)]
            self._earlier.append(earlier[self._places])
            squares = ((levels - earlier) ** 2)[self._places]
            known = ~np.isnan(squares)
            terms = np.stack([np.where(known, squares, 0), known])
            other_kind = kinds[calendar.weekdays] != kinds[(calendar.weekdays - ago) % 7]
            day_weight = 0.99**ago * _OTHER_DAY_WEIGHT ** (other_kind + int(ago % 7 > 0))
            for index, hours in enumerate(_SIMILARITY_HOURS):
                total, weight = fading_sum(terms, hours * per_day / 24)
                distance = (total / usual_distance + 0.1) / (weight + 0.1)
                weights[index] = day_weight[today] * (distance + 1e-3) ** -_SIMILARITY_SHARPNESS

    def levels(self, origins: Indices, steps: Indices) -> Floats:
        """Their mean level at `steps`, by similarity up to `origins`; a row for each memory."""
        total, weight = np.zeros((2, len(_SIMILARITY_HOURS), len(steps)), np.float32)
        for earlier, weights in zip(self._earlier, self._weights, strict=True):
            then = earlier.take(steps)
            trust = weights.take(origins, axis=1) * (then > 0)
            total += trust * np.fmax(then, 0)
            weight += trust
        return total / np.where(weight > 0, weight, np.nan)
