"""What node and hub both stand on."""
