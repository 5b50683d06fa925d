"""Making models. It imports scikit-learn, so a node's daemon runs it in another process."""
