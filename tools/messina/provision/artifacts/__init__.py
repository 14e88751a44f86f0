"""Fetch jars, wheels and programs on the controller, and pack them for the hosts."""
