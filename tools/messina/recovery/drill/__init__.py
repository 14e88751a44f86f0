"""Prove that backups restore, without touching live data."""
