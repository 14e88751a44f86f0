"""Proving that a store enforces conditional writes, on which the lock and prune depend."""

import secrets
from contextlib import suppress

from messina.clients.s3.store import Store
from messina.core.errors import MessinaError


def require_conditional_writes(store: Store) -> None:
    """Write a small object in ways that must be refused, and delete it."""
    key = f"probe-{secrets.token_hex(8)}"
    try:
        fault = _find_fault(store, key)
    finally:
        with suppress(MessinaError):  # the first failure is the one to report
            store.delete(key)
    if fault:
        raise MessinaError(
            f"The store of {store.url('')} does not enforce conditional writes: it {fault}",
            "Two runs could overwrite each other there. Use a store that docs/stores.md lists,"
            " and check that no proxy drops those headers.",
        )


def _find_fault(store: Store, key: str) -> str | None:
    if (first := store.put_if(key, b"first", None)) is None:
        return "refused If-None-Match for a new object"
    if store.put_if(key, b"over an object", None):
        return "ignored If-None-Match"
    if store.put_if(key, b"second", first) is None:
        return "refused If-Match for the current version"
    if store.put_if(key, b"over a later version", first):
        return "ignored If-Match"
    return None
