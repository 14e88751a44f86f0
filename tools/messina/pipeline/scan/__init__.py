"""Stage what the log cannot tell: rows that were there before it, and rows in doubt."""
