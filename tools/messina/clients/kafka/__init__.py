"""Clients for Kafka, its Schema Registry and Kafka Connect."""
