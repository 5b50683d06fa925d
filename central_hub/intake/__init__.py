"""Receiving, dating and storing what the nodes send."""
