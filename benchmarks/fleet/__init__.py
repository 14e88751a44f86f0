"""The real code at the size of a large cluster, against a store that only counts."""
