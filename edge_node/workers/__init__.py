"""A node's side work. Each module has `run(node: RunningNode)`, and gets a supervised thread."""
