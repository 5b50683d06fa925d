"""`python -m benchmarks.tuning` prints better numbers for central_hub/fusion/parameters.py.

It is a coordinate search. A number moves only for a clear gain, so one that does not matter keeps
the value that it was given for other reasons. Name some numbers to search only those.
"""

import sys
from dataclasses import fields, replace

from benchmarks.tuning.scenes import merit
from central_hub.fusion.parameters import TUNED, Parameters

STEPS = 1.6, 1.25  # one round for each
CLEAR_GAIN = 0.0007  # about five vehicles of the validation scenes


def tune(names: list[str]) -> Parameters:
    best, best_merit = TUNED, merit(TUNED)
    for step in STEPS:
        for name in names:
            for factor in step, 1 / step:
                start = best
                while (
                    found := merit(trial := _moved(best, name, factor))
                ) > best_merit + CLEAR_GAIN:
                    best, best_merit = trial, found
                    print(f"{name} = {getattr(best, name)}: merit {best_merit:.4f}", flush=True)
                if best != start:
                    break
    return best


def _moved(tuned: Parameters, name: str, factor: float) -> Parameters:
    """A share moves by its odds, and so stays under 1."""
    value = getattr(tuned, name)
    if name.endswith("_share") or name == "p_detect":
        factor /= 1 - value + value * factor
    return replace(tuned, **{name: float(f"{value * factor:.2g}")})


if __name__ == "__main__":
    searched = [field.name for field in fields(Parameters) if field.metadata.get("searched")]
    print(tune(sys.argv[1:] or searched))
