"""Installation mistakes, found from passing traffic."""
