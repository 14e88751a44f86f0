"""Procedures that span several jobs, shared by the command line and the Ansible modules."""
