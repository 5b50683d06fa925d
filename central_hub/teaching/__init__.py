"""From what a person saw go by to labels for the nodes, and to a verdict on the site."""
