"""A file for each command, or group of them. root.py lists them."""
