"""Bring topics, users, ACLs, subjects and connectors to their declared state."""
