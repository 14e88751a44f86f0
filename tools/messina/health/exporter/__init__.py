"""The service that serves each host's metrics."""
