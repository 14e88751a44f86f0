"""Keep each replicated table's events in the backup repository."""
