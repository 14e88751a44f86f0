"""Prove that a PostgreSQL table equals its source, and repair it where it does not."""
