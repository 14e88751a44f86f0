"""Compare rows by value, whichever database they came from."""
