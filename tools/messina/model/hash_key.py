"""Hashes that tell nothing to someone who can guess the value, but lacks the key."""

from hashlib import sha256


class HashKey:
    def __init__(self, secret: str) -> None:
        self.derived = sha256(secret.encode()).digest() if secret else b""
        """What PostgreSQL's sessions are given. It is empty if no key is set."""
        self.id = self.hash(b"")

    def hash(self, content: bytes) -> str:
        """As `cdc_metadata.keyed_hash`. PostgreSQL has no HMAC; at one length, this is as good."""
        return sha256(self.derived + sha256(content).digest()).hexdigest()
