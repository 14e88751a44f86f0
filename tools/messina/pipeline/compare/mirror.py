"""A PostgreSQL table that should hold one kind of a source table's rows."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import psycopg

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.natural_types import natural_type, wire_type
from messina.clients.postgres.sql import commas, identifier, literal
from messina.core.errors import MessinaError
from messina.model.names import spell
from messina.model.table import RowShape
from messina.pipeline.compare import cells
from messina.pipeline.compare.cells import Cell, Key, Row
from messina.pipeline.compare.stored import PostgresColumn, Stored
from messina.pipeline.schema.layout import Target

_VERSION = "concat_ws(' ', mirror.tableoid, mirror.ctid, mirror.xmin)"


class Held(NamedTuple):
    """A row as PostgreSQL had it."""

    row: Row
    version: str
    """Changes with every write to the row."""


@dataclass(frozen=True)
class Mirror:
    shape: RowShape
    relation: str
    """Quoted."""
    columns: tuple[Stored, ...]
    in_replica: bool

    @property
    def key(self) -> tuple[Stored, ...]:
        return self.columns[: len(self.shape.key)]

    @cached_property
    def selected(self) -> str:
        """A select list on the alias `mirror`: the columns, then any values kept in `_exact`."""
        exact = "NULL::text"
        if self.in_replica:
            values = commas(map(_exact_value, self.columns))
            exact = f"CASE WHEN mirror._exact IS NOT NULL THEN to_json(ARRAY[{values}])::text END"
        return commas([*(column.selected("mirror") for column in self.columns), exact])

    def read(self, sent: Sequence[Cell]) -> list[Cell]:
        """From the binary form of what is `selected`."""
        row = [
            column.read(field) if isinstance(field, bytes) else None
            for column, field in zip(self.columns, sent, strict=False)
        ]
        for place, text in enumerate(json.loads(sent[len(row)] or "[]")):
            if text is not None:
                codec = self.columns[place].column.codec
                row[place] = codec.encode(int(text) if codec.wire_type == "long" else text)
        return row

    def read_copied(self, batch: bytes, at: int) -> tuple[list[Cell], int]:
        """The row that begins at `at`, and where it ends."""
        sent, end = cells.unframe(batch, len(self.columns) + 1, at + 2)
        return self.read(sent), end

    def keys_under(self, db: Connection, prefix: Row) -> Iterator[Key]:
        """Of the rows whose key begins with `prefix`."""
        wanted = self.as_records(literal(self.spell([prefix])), len(prefix))
        query = f"SELECT {self.selected} FROM {self.relation} AS mirror, {wanted}"
        start = cells.row_key(self.shape, prefix)
        with db.transaction():  # a cursor, so that the caller can use `db` between two keys
            db.execute(f"DECLARE keys BINARY CURSOR FOR {query} WHERE {self.has_key(prefix)}")
            while rows := _fields(db.execute("FETCH 200 FROM keys", binary=True, prepare=False)):
                keys = (tuple(self.read(sent)[: len(self.key)]) for sent in rows)
                yield from (key for key in keys if self._may_begin(key, start))
            db.execute("CLOSE keys")

    def _may_begin(self, key: Key, start: bytes) -> bool:
        """PostgreSQL takes some keys for equal that CQL does not."""
        return not cells.as_sent(key) or cells.row_key(self.shape, key).startswith(start)

    def fetch(self, db: Connection, keys: Sequence[Key]) -> Mapping[bytes, list[Held]]:
        """By row key. A table without a unique key may have several rows for one."""
        by_nulls = defaultdict(list)
        for key in keys:
            by_nulls[self.has_key(key)].append(key)
        found: dict[bytes, list[Held]] = defaultdict(list)
        for condition, alike in by_nulls.items():
            for held in self._fetch(db, condition, alike):
                rows = found[cells.row_key(self.shape, held.row[: len(self.key)])]
                if all(held.version != known.version for known in rows):
                    rows.append(held)
        return found

    def _fetch(self, db: Connection, condition: str, keys: Sequence[Key]) -> list[Held]:
        try:
            with db.transaction():
                found = db.execute(
                    f"""SELECT {self.returned}
                    FROM {self.relation} AS mirror, {self.as_records("$1", len(self.key))}
                    WHERE {condition}""",
                    [self.spell(keys)],
                    binary=True,
                    prepare=False,
                )
        except psycopg.DataError:  # some key is no value of its column's type, so has no row
            if len(keys) == 1:
                return []
            halves = (keys[: len(keys) // 2], keys[len(keys) // 2 :])
            return [held for half in halves for held in self._fetch(db, condition, half)]
        return self.held(found)

    @property
    def returned(self) -> str:
        """The select list that `held` reads."""
        return f"{self.selected}, {_VERSION}"

    def held(self, found: psycopg.Cursor[Any]) -> list[Held]:
        """From a statement that was run with `binary`."""
        return [Held(self.read(sent), (sent[-1] or b"").decode()) for sent in _fields(found)]

    def spell(self, rows: Sequence[Row]) -> str:
        """JSON for `as_records`."""

        def members(row: Row) -> Iterator[str]:
            for place, (column, cell) in enumerate(zip(self.columns, row, strict=False)):
                yield f'"c{place}":{column.spell(cell)}'

        return "[" + ",".join("{" + ",".join(members(row)) + "}" for row in rows) + "]"

    def as_records(self, spelt: str, count: int) -> str:
        """A FROM item called `wanted`, with the first `count` columns as c0, c1 and so on."""
        columns = list(enumerate(self.columns[:count]))
        types = commas(f"c{n} {column.spelt_as}" for n, column in columns)
        cast = commas(f"c{n}::{column.place.sql_type}" for n, column in columns)
        records = f"jsonb_to_recordset({spelt}::text::jsonb) AS spelt({types})"
        return f"(SELECT {cast} FROM {records}) AS wanted"

    def differing(self, source: Row, held: Row) -> list[int]:
        places = cells.differing(self.shape.columns, source, held)
        return [
            n
            for n in places
            if n < len(self.key) or not self.columns[n].respells(source[n], held[n])
        ]

    def has_key(self, like: Row) -> str:
        """Whether `mirror` has the key of `wanted`, which has its nulls where `like` does."""
        tests = []
        for place, (column, cell) in enumerate(zip(self.key, like, strict=False)):
            name, wanted = f"mirror.{identifier(column.place.name)}", f"wanted.c{place}"
            if self.in_replica and column.column.type.parts:
                wanted = f"jsonb_strip_nulls({wanted})"
            tests.append(f"{name} IS NULL" if cell is None else f"{name} = {wanted}")
        return " AND ".join(tests)

    def has_version(self, parameter: str) -> str:
        """Whether `mirror` is the row that was `Held`, unchanged since."""
        place = f"split_part({parameter}::text, ' ', 2)::tid"
        return f"mirror.ctid = {place} AND {_VERSION} = {parameter}::text"

    def count(self, db: Connection) -> int:
        return int(value(db, f"SELECT count(*) FROM {self.relation}"))


def _fields(found: psycopg.Cursor[Any]) -> list[list[bytes | None]]:
    result = found.pgresult
    assert result is not None
    fields = range(result.nfields)
    return [[result.get_value(row, field) for field in fields] for row in range(result.ntuples)]


def _exact_value(stored: Stored) -> str:
    """It counts only while the column agrees with it, so that an edit by hand shows."""
    column, natural = stored.column, natural_type(stored.column)
    if not natural.inexact:
        return "NULL::text"
    exact = f"(mirror._exact ->> {literal(column.name)})"
    nearest = natural.from_wire.format(f"{exact}::{wire_type(column)}")
    return f"CASE WHEN mirror.{identifier(column.name)} = ({nearest}) THEN {exact} END"


def postgres_columns(db: Connection, relation: str) -> dict[str, PostgresColumn]:
    kind = value(db, "SELECT relkind FROM pg_class WHERE oid = to_regclass($1)", relation)
    if kind not in ("r", "p", "m"):
        raise MessinaError(
            f"{relation} is not a table" if kind else f"PostgreSQL has no table {relation}",
            "Name the table that holds the rows. `messina mend` remakes a replica that is gone.",
        )
    found = db.execute(
        """WITH RECURSIVE typed AS (
            SELECT attname, atttypid AS type_id, atttypmod AS modifier FROM pg_attribute
            WHERE attrelid = $1::regclass AND attnum > 0 AND NOT attisdropped
            UNION ALL SELECT attname, typbasetype, typtypmod
            FROM typed JOIN pg_type ON oid = type_id WHERE typtype = 'd'
        )
        SELECT attname, format_type(type_id, -1), typname, typcategory, modifier
        FROM typed JOIN pg_type ON oid = type_id WHERE typtype <> 'd'""",
        [relation],
    )
    return {row[0]: PostgresColumn(*row) for row in found}


def of_replica(db: Connection, shape: RowShape) -> Mirror:
    relation = Target(shape).replica
    present = postgres_columns(db, relation)
    if missing := [spell(column.name) for column in shape.columns if column.name not in present]:
        raise MessinaError(f"{relation} has no column {missing[0]}", "Run `messina doctor`.")
    return pair_up(shape, relation, [present[c.name] for c in shape.columns], in_replica=True)


def pair_up(
    shape: RowShape, relation: str, places: Sequence[PostgresColumn], *, in_replica: bool
) -> Mirror:
    pairs = zip(shape.columns, places, strict=True)
    columns = tuple(Stored(column, place, in_replica) for column, place in pairs)
    for stored in columns:
        column, place = stored.column, stored.place
        if stored.form is None or (column.is_key and not stored.can_be_key):
            raise MessinaError(
                f"{spell(column.name)} is a {column.type}, and cannot be compared"
                f"{' as a key' if column.is_key else ''} with the {place.sql_type} in {relation}",
                "docs/reconciliation.md lists the types that go together.",
            )
    return Mirror(shape, relation, columns, in_replica)
