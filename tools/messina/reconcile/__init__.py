"""Prove that the replica equals the source."""
