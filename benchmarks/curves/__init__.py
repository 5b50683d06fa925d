"""Trains models/curves.npz, the networks that judge a microphone pair's curves."""
