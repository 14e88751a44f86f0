"""Apply archived events to a table that was loaded from a backup."""
