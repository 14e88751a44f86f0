"""Erasure from every system, and the register that makes it last."""
