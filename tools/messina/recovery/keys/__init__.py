"""Undo a mistake under some keys, while the table's writers carry on."""
