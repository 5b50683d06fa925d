"""The control centre's side of many hubs: their health, and a complete copy of their counts."""
