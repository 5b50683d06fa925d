"""A whole site in one process: broker, hub and eight nodes that listen to simulated traffic."""
