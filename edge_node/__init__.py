"""One roadside board: from samples to votes."""
