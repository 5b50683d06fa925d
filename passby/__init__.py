"""The front door: command line, site replay, simulator and demo."""
