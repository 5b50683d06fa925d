"""What the hub does besides counting. Each module's `run(hub)` gets a supervised thread."""
