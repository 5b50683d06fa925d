"""Compares counted vehicles with a reference: a tally, or another counter's file."""
