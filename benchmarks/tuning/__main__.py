"""`python -m benchmarks.tuning` prints better numbers for central_hub/fusion/parameters.py.

It is a coordinate search. A number moves only for a clear gain, so one that does not matter keeps
the value that it was given for other reasons. Name some numbers to search only those.
"""

import sys
from dataclasses import fields, replace

from benchmarks.tuning.scenes import mean_f1
from central_hub.fusion.parameters import TUNED, Parameters

STEPS = 1.6, 1.25  # one round for each
CLEAR_GAIN = 0.0007  # in mean F1: about five vehicles of the validation scenes


def tune(names: list[str]) -> Parameters:
    best, best_f1 = TUNED, mean_f1(TUNED)
    for step in STEPS:
        for name in names:
            for factor in step, 1 / step:
                start = best
                while (f1 := mean_f1(trial := _moved(best, name, factor))) > best_f1 + CLEAR_GAIN:
                    best, best_f1 = trial, f1
                    print(f"{name} = {getattr(best, name)}: mean F1 {best_f1:.4f}", flush=True)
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
