"""Apache Cassandra with a plug-in, packaged to stand in for ScyllaDB in the lab."""
