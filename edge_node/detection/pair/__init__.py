"""Direction and speed from two microphones along the road. See docs/pair.md."""
