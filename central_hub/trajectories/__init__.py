"""Routes and abnormal driving by sparse reconstruction (Wang and Li, 2019)."""
