"""Chooses the tuned numbers of fusion, and shows what each part of its model is worth."""
