"""The PostgreSQL client."""
