"""The hub's record. Each subject has a file in schema/, and its SQL in one module."""
