"""The inventory's secrets and its Vault file."""
