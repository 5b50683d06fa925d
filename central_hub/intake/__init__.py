"""Receives what the nodes send, corrects its times, and stores it."""
