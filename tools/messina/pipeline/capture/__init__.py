"""Read ScyllaDB's CDC log and publish it to Kafka."""
