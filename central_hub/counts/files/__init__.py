"""Any counter's files. `reading.read_traffic_file` takes vehicle lists and interval counts."""
