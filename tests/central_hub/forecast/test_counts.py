from datetime import UTC

import numpy as np

from central_hub.forecast.counts import counts_from_bins


def test_only_a_bin_that_lacks_more_than_lost_samples_is_scaled_up():
    bins = [(900 * at, 900 * at + 900, 90, share) for at, share in enumerate((1, 0.96, 0.9, 0.5))]
    np.testing.assert_allclose(counts_from_bins(bins, 3600, 900, UTC).values, [90, 90, 100, np.nan])
