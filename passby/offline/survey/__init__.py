"""Counting with one board and no hub."""
