"""What the roles need: artefacts, secrets, and resources brought to a declared state."""
