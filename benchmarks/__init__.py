"""Measurements behind docs/figures.md. Run them with `python -m benchmarks`."""
