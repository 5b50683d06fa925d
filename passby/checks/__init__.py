"""What `passby check` tests, on one node or across a site."""
