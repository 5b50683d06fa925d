"""The hub's running jobs. Each module's `run(hub)` gets a supervised thread."""
