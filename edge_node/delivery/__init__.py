"""Sending votes and listening intervals to the hub."""
