"""Test hosts and the ScyllaDB stand-in. Private, apart from the `messina-lab` command."""
