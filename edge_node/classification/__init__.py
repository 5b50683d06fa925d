"""From a pass to a vote: features, models, and their training."""
