"""Snapshot the cluster and upload it to the repository."""
