"""Bring ScyllaDB's nodes, logins and schema to their declared state."""
