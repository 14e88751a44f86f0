"""Decide which backups and events to keep, and delete the rest."""
