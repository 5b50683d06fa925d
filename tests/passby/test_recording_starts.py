import pytest

from passby.offline.recording_starts import require_same_start
from roadside.errors import UserError
from testkit.made_votes import make_traffic, make_votes, site_at
from testkit.vote_faults import with_clock_offset, with_random_voters

SITE = site_at([0, 15, 30])
VOTES = make_votes(SITE, make_traffic(900, 200, 1, ("forward", "backward")))


@pytest.mark.parametrize(("offset_s", "said"), [(45, "4. s later"), (-300, "(29|30). s earlier")])
def test_a_recording_that_starts_at_another_time_is_named(offset_s, said):
    with pytest.raises(UserError, match=f"{said} in the recording of n3 than in that of n2"):
        require_same_start(SITE, with_clock_offset(VOTES, "n3", offset_s))


@pytest.mark.parametrize("seed", range(5))
def test_a_node_that_hears_only_noise_is_no_late_start(seed):
    assert require_same_start(SITE, with_random_voters(VOTES, ["n2"], seed)) is None


def test_a_long_recording_of_only_noise_is_no_late_start():
    site = site_at([0, 15])
    votes = make_votes(site, make_traffic(3600, 600, 1))
    assert require_same_start(site, with_random_voters(votes, ["n2"], 0)) is None
