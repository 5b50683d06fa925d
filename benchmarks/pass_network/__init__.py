"""Builds the networks that find passes: `python -m benchmarks.pass_network`."""
