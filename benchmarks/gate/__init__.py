"""Builds models/gate.onnx: `python -m benchmarks.gate`."""
