"""The hub's database. Each subject has a file in schema/, and its SQL in one module."""
