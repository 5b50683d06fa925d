"""The default recipe: the usual level for the time, corrected by recent departures from it.

An *origin* is the last step that a forecast may know about; its *target* is the step it is for.
"""

import numpy as np

from central_hub.forecast.counts import Counts
from central_hub.forecast.profiles import Calendar, SimilarDays, usual_levels
from central_hub.forecast.regression import running_regression
from central_hub.forecast.smoothing import at, delayed, fading_mean, held, last_seen, to_level
from roadside.arrays import Flags, Floats, Indices

_BASE_PROFILES = ("weekday", "kind", "weekday, smooth")
_OTHER_PROFILES = ("yesterday", "kind, fast", "weekday, slow", "kind, smooth")
# Before any fit: the shares of the last two departures, and of the last hour's, that persist.
_PERSISTENCE = (0.5, 0.1, 0.2)
_PERSISTENCE_PER_STEP = 0.8
# Until each weekday has been seen, a profile may be worse than none. The two are then blended by
# their errors over the last hours.
_WARM_UP_DAYS = 8
_BLEND_HOURS = 6
# A bias is taken over this many steps, none counting for more than so many usual errors.
_BIAS_STEPS, _BIAS_CLIP = 12, 4


class Adaptive:
    def __init__(self, counts: Counts) -> None:
        self._counts = counts
        self._levels = to_level(counts.values)
        calendar = Calendar(counts, self._levels)
        usual = usual_levels(calendar)
        self._base = np.mean([usual[name] for name in _BASE_PROFILES], axis=0)
        self._profiles = [usual[name] - self._base for name in _BASE_PROFILES + _OTHER_PROFILES]
        self._departures = self._levels - self._base
        self._spread = fading_mean(abs(self._departures), 7 * counts.steps_per_day) + 1e-3
        self._similar_days = SimilarDays(calendar, self._spread)
        self._recent, self._recent_shares = self._describe_departures()

    def levels(self, origins: Indices) -> Floats:
        """Every step's level as forecast at its origin; NaN if nothing was known then."""
        seen = np.cumsum(~np.isnan(self._levels))
        is_new = at(seen, origins) < _WARM_UP_DAYS * self._counts.steps_per_day
        seasonal = self._base + self._departure(origins)
        seasonal += self._base * np.nan_to_num(at(self._bias(seasonal), origins))
        plain = self._without_profile(origins, is_new | np.isnan(seasonal))
        errors = abs(self._levels - [seasonal, plain])
        errors[:, np.isnan(seasonal)] = np.nan
        memory_steps = _BLEND_HOURS * self._counts.steps_per_hour
        lately = [at(fading_mean(each, memory_steps, 1e-3), origins) for each in errors]
        blend = plain + (seasonal - plain) * _weight(*lately)
        return np.where(np.isnan(seasonal), plain, np.where(is_new, blend, seasonal))

    def _describe_departures(self) -> tuple[list[Floats], list[Floats]]:
        """At each origin: departures as they are, and as shares of the usual level."""
        departures, hour = self._departures, self._counts.steps_per_hour
        age = np.arange(len(departures)) - last_seen(departures)
        last = np.nan_to_num(held(departures)) * _PERSISTENCE_PER_STEP**age
        limit = 2 * self._spread
        jump = np.nan_to_num(departures - delayed(last, 1))
        recent = [
            last,
            delayed(last, 1),
            fading_mean(departures, hour),
            delayed(last, 2),
            delayed(last, 3),
            fading_mean(departures, 4 * hour),
            fading_mean(departures, 24 * hour),
            # Jams and closures persist differently from noise, and dips from surges.
            last - np.clip(last, -limit, limit),
            jump - np.clip(jump, -limit, limit),
            np.minimum(last, 0),
            self._spread,
        ]
        return recent, [last / self._base, fading_mean(departures / self._base, 4 * hour)]

    def _departure(self, origins: Indices) -> Floats:
        base, targets = self._base, np.arange(len(origins))
        unseen = np.where(np.isnan(at(self._levels, origins)), np.nan, 0)
        safe = np.maximum(origins, 0)
        recent = [at(series, origins) for series in self._recent]
        last_share, hours_share = (at(series, origins) for series in self._recent_shares)
        predictors = np.column_stack(
            [
                *recent,
                last_share * base - recent[0],
                hours_share * base,
                base - at(base, origins),
                *self._profiles,
                *(at(profile, origins) + unseen for profile in self._profiles),
                *(self._similar_days.levels(safe, targets) - base),
                *(self._similar_days.levels(safe, safe) - base[safe] + unseen),
            ]
        )
        prior = np.zeros(predictors.shape[1])
        prior[: len(_PERSISTENCE)] = _PERSISTENCE
        return self._regress(predictors, self._departures, prior, origins)

    def _bias(self, forecasts: Floats) -> Floats:
        """The share by which forecasts were recently too low, beyond what chance explains.

        It follows a sudden shift of level at once, even on a road that has never had one.
        """
        errors = (self._levels - forecasts) / self._base
        usual_error = fading_mean(abs(errors), 7 * self._counts.steps_per_day)
        limit = _BIAS_CLIP * usual_error
        bias = fading_mean(np.clip(errors, -limit, limit), _BIAS_STEPS)
        return bias * _weight(usual_error, abs(bias))

    def _without_profile(self, origins: Indices, needed: Flags) -> Floats:
        """The last level, moved by its trend or drawn back to its recent mean."""
        last = held(self._levels)
        changes = [last - delayed(last, lag) for lag in (1, 2)]
        changes += [last - fading_mean(self._levels, steps, last) for steps in (2, 8)]
        predictors = np.column_stack([at(change, origins) for change in changes])
        # Hourly counts trend; counts of a few minutes are mostly noise.
        prior = np.array([0.3, 0, 0, 0] if self._counts.steps_per_hour <= 1 else [0, 0, -0.3, 0])
        outcomes = np.where(needed, self._levels - at(last, origins), np.nan)
        return at(last, origins) + self._regress(predictors, outcomes, prior, origins)

    def _regress(
        self, predictors: Floats, outcomes: Floats, prior: Floats, origins: Indices
    ) -> Floats:
        predictors[np.isnan(predictors)] = 0
        hours, per_day = self._counts.hours, self._counts.steps_per_day
        known_rows = np.maximum(origins + 1, 0)
        return running_regression(predictors, outcomes, prior, hours, known_rows, per_day)


def _weight(error: Floats, other_error: Floats) -> Floats:
    """A half when the errors are equal, and nearly 1 when the other error is twice as large."""
    return other_error**4 / (error**4 + other_error**4 + 1e-30)
