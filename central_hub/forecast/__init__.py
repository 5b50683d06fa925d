"""Traffic flow forecasts from a site's bins or an agency's counts."""
