"""The runs that nodes coordinate through the repository, and what they read of the cluster."""
