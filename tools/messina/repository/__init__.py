"""The backup repository's format, and the runs that nodes coordinate through it."""
