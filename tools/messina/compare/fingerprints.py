"""Reducing a row to a name and a digest that depend on its values, not on their spelling."""

from collections.abc import Callable, Sequence
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from hashlib import blake2b
from typing import Any

from messina.model.table import Column, Kind, RowShape

_UNROUNDED = Context(prec=MAX_PREC, Emax=MAX_EMAX, Emin=MIN_EMIN)


class Fingerprints:
    def __init__(self, shape: RowShape) -> None:
        self._key_length = len(shape.key)
        self._normalisers = [
            (index, normalise)
            for index, column in enumerate(shape.key + shape.cells)
            if (normalise := _normaliser(column))
        ]

    def of(self, row: Sequence[Any]) -> tuple[bytes, int]:
        """The row's name, from its key, and a 128-bit digest of the whole row."""
        values = list(row)
        for index, normalise in self._normalisers:
            if values[index] is not None:
                values[index] = normalise(values[index])
        # repr is unambiguous: it tells null from 'None', 0.0 from -0.0, and where a value ends.
        digest = blake2b(repr(values).encode(), digest_size=16).digest()
        return repr(values[: self._key_length]).encode(), int.from_bytes(digest, "big")


def _normaliser(column: Column) -> Callable[[Any], Any] | None:
    if column.type.kind == "decimal" and column.kind is not Kind.PARTITION_KEY:
        return lambda text: Decimal(text).normalize(_UNROUNDED)
    if not column.type.parts and column.type.kind != "inet":
        return None

    def as_cql(text: str) -> bytes | str:
        try:
            return column.codec.encode(text)
        except Exception:  # edited into something that CQL cannot hold, so unequal as it is
            return text

    return as_cql
