"""The fleet page, each site's page, and metrics for all sites."""
