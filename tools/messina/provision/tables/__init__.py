"""Apply `messina_tables` to the source, the stream and PostgreSQL."""
