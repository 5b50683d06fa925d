"""Each `measure()` yields figures, and fails if passby does not do what its manual says."""
