"""Recover from each disaster: of a table, some keys, a view, a node, PostgreSQL or Kafka."""
