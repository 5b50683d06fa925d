import numpy as np
import pytest

from edge_node.detection.counting_rule import CountingRule, ScoredCandidate, Traits
from edge_node.teaching.counting import teach_counting

TIMES_S = np.cumsum(np.random.default_rng(0).uniform(6, 14, 200))
CLEAR = [ScoredCandidate(time_s, 6, Traits(0, 0, 0)) for time_s in TIMES_S]


def taps(times_s, share=0.9):
    random = np.random.default_rng(1)
    return [np.sort(random.normal(times_s, 0.4)[random.random(len(times_s)) < share]).tolist()]


def counted(rule, candidates):
    return [each for each in candidates if rule.logit(each) > 0]


def test_missed_taps_do_not_change_a_node_that_counts_well():
    result = teach_counting(CLEAR, taps(TIMES_S), None)
    assert result.rule is None
    assert not result.score.taken


def test_second_peaks_of_ragged_passes_are_learnt_away():
    false = [ScoredCandidate(time_s + 1.3, 1, Traits(0.3, 0, 0.5)) for time_s in TIMES_S[::3]]
    result = teach_counting(CLEAR + false, taps(TIMES_S), None)
    assert counted(result.rule, CLEAR + false) == CLEAR
    assert result.score.f1 > result.score.former_f1


def test_followers_that_the_gate_rejected_are_learnt():
    doubted = [ScoredCandidate(time_s + 1.5, -1, Traits(0.5, 0, 0.5)) for time_s in TIMES_S[::4]]
    false = [ScoredCandidate(time_s + 4, -3.5, Traits(2, 1, 0.1)) for time_s in TIMES_S[::5]]
    true_s = np.array([each.time_s for each in CLEAR + doubted])
    rule = teach_counting(CLEAR + doubted + false, taps(true_s), None).rule
    assert counted(rule, CLEAR + doubted + false) == CLEAR + doubted


def test_a_rule_must_beat_the_one_in_service():
    false = [ScoredCandidate(time_s + 3, 1, Traits(2, 0, 0)) for time_s in TIMES_S[::3]]
    current = CountingRule(weights=(1, 0, -2, 0, 0))
    assert teach_counting(CLEAR + false, taps(TIMES_S), current).rule is None


@pytest.mark.parametrize(
    "runs_s", [taps(TIMES_S[:30]), taps(TIMES_S, 0.4), taps(TIMES_S + 5), taps(TIMES_S + 1e5), [[]]]
)
def test_a_short_selective_or_unrelated_tally_teaches_nothing(runs_s):
    assert teach_counting(CLEAR, runs_s, None) is None


def test_vehicles_in_a_break_of_the_tally_are_not_taken_for_false():
    assert teach_counting(CLEAR, taps(TIMES_S[:50]) + taps(TIMES_S[150:]), None).score.f1 > 0.9
