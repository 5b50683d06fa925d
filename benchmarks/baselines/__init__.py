"""Scripts that passby is timed against, each run as a process of its own."""
