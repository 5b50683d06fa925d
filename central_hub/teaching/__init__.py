"""Uses tallies (manual counts) to label the nodes' passes, and to check the site's counts."""
