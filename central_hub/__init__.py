"""One site: from votes to vehicles, counts and reports."""
