"""The files that commands read and write: JSON Lines and CSV."""
