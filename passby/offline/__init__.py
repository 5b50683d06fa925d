"""Replay, surveys, training and scoring, on files and with no broker."""
