import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment

from testkit.scoring import CountedVehicle, score

times = st.lists(st.floats(0, 12), max_size=12)


@given(times, times)
def test_matching_equals_the_optimal_assignment(truth, found):
    apart = np.abs(np.subtract.outer(truth, found))
    best = apart[linear_sum_assignment(np.where(apart <= 1, apart, 1000))]
    best = best[best <= 1]
    pairs = score(truth, found).pairs
    assert len({true for true, _ in pairs}) == len({seen for _, seen in pairs}) == len(best)
    assert sum(apart[pair] for pair in pairs) == pytest.approx(best.sum(), abs=1e-6)


def test_figures_from_csv_and_json_rows():
    truth = [
        {"offset_s": "5", "label": "car", "speed_kmh": "50", "direction": "forward"},
        {"offset_s": "9", "label": "bus", "speed_kmh": "40", "direction": "forward"},
        {"offset_s": "20", "label": "car", "speed_kmh": "60", "direction": "backward"},
    ]
    found = [
        CountedVehicle(5.5, "car", 53, "forward"),
        {"offset_s": 9.1, "label": "car", "speed_kmh": None, "direction": "forward"},
        CountedVehicle(20, "car", 60, "forward"),
        CountedVehicle(30, "car", 60, None),
    ]
    scored = score(truth, found, direction=True)
    assert (scored.precision, scored.recall, scored.f1) == (2 / 4, 2 / 3, 4 / 7)
    assert (scored.class_accuracy, scored.counted_and_classed) == (1 / 2, 1 / 3)
    assert scored.speed_error_kmh == 3
    assert score(truth, found).recall == 1
