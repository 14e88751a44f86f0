"""Keep an exact replica and a full history of chosen tables in PostgreSQL."""
