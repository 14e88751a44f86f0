"""The certificate authority, each service's identity, and what hosts trust."""
