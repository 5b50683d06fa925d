"""Code that the node and the hub share."""
