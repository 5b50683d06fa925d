"""Threads, processes, clocks and systemd."""
