"""A package, so that the shared keyspace is removed before the other tests of the lab run."""
