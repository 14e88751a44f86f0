"""The PostgreSQL tables that one source table gets: their names, columns and DDL."""
