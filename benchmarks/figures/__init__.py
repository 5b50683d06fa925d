"""One module for each section of docs/figures.md.

Its docstring is the section's title and method, and its `measure()` yields the figures.
"""
