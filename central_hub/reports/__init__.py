"""Reports on any period, from the hub's store, a vehicle CSV or a survey."""
