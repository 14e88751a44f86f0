"""The `messina` command. It translates arguments and results, and nothing else."""
