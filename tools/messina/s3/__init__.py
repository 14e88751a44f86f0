"""The object store client."""
