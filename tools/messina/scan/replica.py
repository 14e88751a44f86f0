"""Reading a replica back as wire values, as it stands: edits by hand show."""

from collections.abc import Iterator, Sequence
from typing import Any

from messina.model.table import Column, RowShape
from messina.postgres.connection import Connection
from messina.postgres.natural_types import natural_type, wire_type
from messina.postgres.sql import commas, identifier, literal
from messina.scan.source import WireKey
from messina.stage.layout import Target


class ReplicaRows:
    """A row is the key, then the cells."""

    def __init__(self, db: Connection, shape: RowShape) -> None:
        self._db = db
        self._shape = shape
        self._columns = shape.key + shape.cells
        self._select = (
            f"SELECT {commas(map(_as_wire, self._columns))} FROM {Target(shape).replica} AS replica"
        )

    def scan(self) -> Iterator[Sequence[Any]]:
        with self._db.cursor().copy(f"COPY ({self._select}) TO STDOUT BINARY") as copy:
            copy.set_types([wire_type(column) for column in self._columns])
            yield from copy.rows()

    def fetch(self, keys: Sequence[WireKey]) -> list[Sequence[Any]]:
        """The rows with these keys, and any that PostgreSQL cannot tell from them."""
        key = self._shape.key
        arrays = commas(f"${n}::{wire_type(column)}[]" for n, column in enumerate(key, start=1))
        names = [f"wanted_{index}" for index in range(len(key))]
        wanted = (natural_type(c).from_wire.format(n) for c, n in zip(key, names, strict=True))
        return list(
            self._db.execute(
                f"{self._select} WHERE ({commas(identifier(column.name) for column in key)}) IN ("
                f"SELECT {commas(wanted)} FROM unnest({arrays}) AS wanted({commas(names)}))",
                [list(values) for values in zip(*keys, strict=True)],
                binary=True,
                prepare=False,
            )
        )


def _as_wire(column: Column) -> str:
    natural, stored = natural_type(column), f"replica.{identifier(column.name)}"
    plain = natural.to_wire.format(stored)
    if not natural.inexact:
        return plain
    exact = f"(replica._exact ->> {literal(column.name)})::{wire_type(column)}"
    return (
        f"CASE WHEN replica._exact IS NOT NULL AND {stored} = ({natural.from_wire.format(exact)})"
        f" THEN {exact} ELSE {plain} END"
    )
