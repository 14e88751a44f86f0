"""The inner loops of scans, in C. Each has a twin in Python, which serves where they cannot."""
