"""The live page, the HTTP API and the metrics."""
