"""ScyllaDB clients: CQL and REST."""
