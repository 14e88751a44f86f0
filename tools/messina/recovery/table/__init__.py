"""Bring a table back from the repository."""
