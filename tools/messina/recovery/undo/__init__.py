"""Undo some writes with new ones, while the table's writers carry on."""
