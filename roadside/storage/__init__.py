"""How files and databases are written, and how their formats are versioned."""
