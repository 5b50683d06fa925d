"""One module for each section in docs/figures. `benchmarks/pages.py` lists each under its page.

Its docstring is the section's title and method, and its `measure()` yields the figures.
"""
