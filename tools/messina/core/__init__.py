"""Errors, files, deadlines, retries and service loops. Nothing here knows a database."""
