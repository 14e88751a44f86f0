"""Looking into history, checking it, and erasing from it."""
