"""The backup repository's format."""
