"""Back the cluster and its events up to a repository, and look after what is stored."""
