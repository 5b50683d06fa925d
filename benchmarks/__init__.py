"""Measurements behind docs/figures. Run them with `python -m benchmarks`."""
