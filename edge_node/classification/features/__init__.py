"""From an excerpt to what an SVM reads. Training and serving both come through here."""
