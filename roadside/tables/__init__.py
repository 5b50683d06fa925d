"""Users' CSV files: `reading.read_table` takes them in and `writing.write_table` gives them out."""
