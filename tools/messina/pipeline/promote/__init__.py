"""Turn staged events into the replica and its history."""
