"""What was proved, backed up, restored and erased in a period, for an auditor."""
