"""Keeps the derived tables of the store current: vehicles, bins and alerts."""
