"""Certificates of a cluster's owner."""

from messina.provision.tls import authority, pem


class Owner:
    def __init__(self):
        self.ca, self._key = authority.new()

    def issue(self, *names, days=90):
        """A certificate and its key, for a node or a client."""
        key = authority.new_key()
        asked = {"subject": "holder", "names": names, "is_peer": True, "days": days}
        return authority.sign(self.ca, self._key, pem.of_public_key(key), **asked), pem.of_key(key)
