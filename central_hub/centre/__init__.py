"""The control centre's side of many hubs: how they are, and a complete copy of their counts."""
