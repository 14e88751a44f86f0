"""What each service knows, as `status`, `doctor` and the exporter read it."""
