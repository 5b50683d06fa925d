"""Vehicles add up to bins. The hub's messages and every report count in this one way."""
