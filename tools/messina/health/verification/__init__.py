"""The deep checks that are scheduled, their records, and the seals' copies in the repository."""
