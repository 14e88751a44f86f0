"""Read a source table by token range or by key."""
