"""A PostgreSQL table or view that should hold one kind of a source table's rows."""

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
from messina.pipeline.compare.columns import PostgresColumn, postgres_columns, require_readable
from messina.pipeline.compare.pairing import NoPairingError, pair
from messina.pipeline.compare.stored import Stored
from messina.pipeline.schema.layout import Target

_NO_SUCH_VALUE = (psycopg.DataError, psycopg.IntegrityError)


class Held(NamedTuple):
    """A row as PostgreSQL had it."""

    row: Row
    version: str
    """Changes with every write to the row, or in a view with its values."""


@dataclass(frozen=True)
class Mirror:
    shape: RowShape
    relation: str
    """Quoted."""
    columns: tuple[Stored, ...]
    in_replica: bool
    has_pages: bool = True
    """False for a view."""
    condition: str = "true"
    """On the alias `mirror`. Other rows count as absent."""

    @cached_property
    def hashed_normal(self) -> list[int]:
        return [place for place, column in enumerate(self.columns) if column.is_hashed_normal]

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
        if not self._can_hold(db, prefix):
            return
        query = self._lookup(self.selected, literal(self.spell([prefix])), prefix)
        start = cells.row_key(self.shape, prefix)
        with db.transaction():  # a cursor, so that the caller can use `db` between two keys
            db.execute(f"DECLARE keys BINARY CURSOR FOR {query}")
            while rows := _fields(db.execute("FETCH 200 FROM keys", binary=True, prepare=False)):
                keys = (tuple(self.read(sent)[: len(self.key)]) for sent in rows)
                yield from (key for key in keys if self._may_begin(key, start))
            db.execute("CLOSE keys")

    def _may_begin(self, key: Key, start: bytes) -> bool:
        """PostgreSQL takes some keys for equal that CQL does not."""
        return not cells.as_sent(key) or cells.row_key(self.shape, key).startswith(start)

    def fetch(self, db: Connection, keys: Sequence[Key]) -> Mapping[bytes, list[Held]]:
        """By row key, with any other rows whose keys PostgreSQL takes for these.

        A table without a unique key may have several rows for one.
        """
        by_nulls = defaultdict(list)
        for key in keys:
            by_nulls[tuple(cell is None for cell in key)].append(key)
        found: dict[bytes, list[Held]] = {}
        for alike in by_nulls.values():
            found |= self._fetch(db, alike)
        return found

    def _fetch(self, db: Connection, keys: Sequence[Key]) -> dict[bytes, list[Held]]:
        query = self._lookup(self.returned, "$1", keys[0])
        try:
            with db.transaction():
                result = db.execute(query, [self.spell(keys)], binary=True, prepare=False)
        except _NO_SUCH_VALUE:
            if len(keys) > 1:
                half = len(keys) // 2
                return self._fetch(db, keys[:half]) | self._fetch(db, keys[half:])
            if self._can_hold(db, keys[0]):  # then it is a view that has failed
                raise
            return {}
        found: dict[bytes, list[Held]] = {}
        for sent in _fields(result):
            held = Held(self.read(sent), (sent[-1] or b"").decode())
            found.setdefault(cells.row_key(self.shape, held.row[: len(self.key)]), []).append(held)
        return found

    def _lookup(self, selected: str, spelt: str, like: Row) -> str:
        """Each row comes once, however many of the keys it has."""
        wanted = self.as_records(spelt, len(like))
        return f"""SELECT {selected} FROM {self.relation} AS mirror WHERE {self.condition}
            AND EXISTS (SELECT FROM {wanted} WHERE {self.has_key(like)})"""

    def _can_hold(self, db: Connection, key: Row) -> bool:
        """A key that is no value of its columns' types has no row."""
        try:
            with db.transaction():
                db.execute(f"SELECT * FROM {self.as_records('$1', len(key))}", [self.spell([key])])
        except _NO_SUCH_VALUE:
            return False
        return True

    @property
    def returned(self) -> str:
        """What is `selected`, then the row's version."""
        return f"{self.selected}, {self._version}"

    @property
    def _version(self) -> str:
        if self.has_pages:
            return "concat_ws(' ', mirror.tableoid, mirror.ctid, mirror.xmin)"
        values = commas(f"mirror.{identifier(column.place.name)}" for column in self.columns)
        return f"encode(sha256(convert_to(ROW({values})::text, 'UTF8')), 'hex')"

    def spell(self, rows: Sequence[Row]) -> str:
        """JSON for `as_records`."""
        spelt = (enumerate(map(Stored.spell, self.columns, row)) for row in rows)
        return json.dumps([{f"c{n}": text for n, text in row} for row in spelt], ensure_ascii=False)

    def as_records(self, spelt: str, count: int) -> str:
        """A FROM item called `wanted`, with the first `count` columns as c0, c1 and so on."""
        columns = list(enumerate(self.columns[:count]))
        types = commas(f"c{n} text" for n, _ in columns)
        cast = commas(f"c{n}::{column.place.sql_type}" for n, column in columns)
        records = f"jsonb_to_recordset({spelt}::text::jsonb) AS spelt({types})"
        return f"(SELECT {cast} FROM {records}) AS wanted"

    def differing(self, source: Row, held: Row) -> list[int]:
        columns = self.shape.columns
        if not (places := cells.differing(columns, source, held)) or self.in_replica:
            return places
        normal = (list(map(Stored.normal, self.columns, row)) for row in (source, held))
        return cells.differing(columns, *normal)

    def has_key(self, like: Row) -> str:
        """Whether `mirror` has the key of `wanted`, which has its nulls where `like` does."""
        tests = []
        for place, (column, cell) in enumerate(zip(self.key, like, strict=False)):
            name, wanted = f"mirror.{identifier(column.place.name)}", f"wanted.c{place}"
            if self.in_replica and column.column.type.parts:
                wanted = f"jsonb_strip_nulls({wanted})"
            if column.place.category == "E":  # a domain over an enum has no `=`
                name += f"::{column.place.sql_type}"
            tests.append(f"{name} IS NULL" if cell is None else f"{name} = {wanted}")
        return " AND ".join(tests)

    def is_still(self, held: Held) -> str:
        """Whether `mirror` is that row, unchanged since."""
        key, version = held.row[: len(self.key)], literal(held.version)
        if self.has_pages:
            found = f"mirror.ctid = split_part({version}, ' ', 2)::tid"
        else:
            wanted = self.as_records(literal(self.spell([key])), len(key))
            found = f"{self.condition} AND EXISTS (SELECT FROM {wanted} WHERE {self.has_key(key)})"
        return f"{found} AND {self._version} = {version}"

    def count(self, db: Connection) -> int:
        counted = f"SELECT count(*) FROM {self.relation} AS mirror WHERE {self.condition}"
        return int(value(db, counted))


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


def of_replica(db: Connection, shape: RowShape) -> Mirror:
    relation = Target(shape).replica
    present = postgres_columns(db, relation)
    if missing := [spell(column.name) for column in shape.columns if column.name not in present]:
        raise MessinaError(f"{relation} has no column {missing[0]}", "Run `messina doctor`.")
    mirror = pair_up(shape, relation, [present[c.name] for c in shape.columns], in_replica=True)
    require_readable(db, relation, mirror.returned)
    return mirror


def pair_up(
    shape: RowShape, relation: str, places: Sequence[PostgresColumn], *, in_replica: bool
) -> Mirror:
    columns = []
    for column, place in zip(shape.columns, places, strict=True):
        try:
            columns.append(
                Stored(column, pair(column.type, place, is_key=column.is_key), in_replica)
            )
        except NoPairingError as error:
            raise MessinaError(
                f"{spell(column.name)} cannot be compared with its column in {relation}: {error}",
                "docs/other-tools.md lists the types that go together.",
            ) from None
    return Mirror(shape, relation, tuple(columns), in_replica)
