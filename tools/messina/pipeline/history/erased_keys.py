"""Finding an erasure's keys again, in a database that was restored to before it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, takewhile

from messina.clients.postgres.connection import Connection, value
from messina.clients.postgres.sql import commas, identifier, literal
from messina.core.errors import MessinaError
from messina.model import key_text
from messina.model.erasure import Register
from messina.model.key_text import Key
from messina.model.names import quote
from messina.model.row_keys import AFTER_TABLE, token_prefix
from messina.model.table import Table
from messina.pipeline.history.erasure import Eraser
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target


def find(db: Connection, eraser: Eraser, register: Register) -> list[tuple[Key, int]]:
    """Each with the time that it is erased through."""
    entry, table = eraser.entry, eraser.entry.table
    gone = f"_valid_to IS NULL AND (_deleted OR {not entry.keeps_history})"
    places = [
        *(_in_the_journal(db, target, register) for target in layout.targets(table)),
        *(_in_full(db, table, target.history, gone) for target in layout.targets(table)),
        *(_in_full(db, table, kept, "true") for kept in eraser.kept_tables()),
    ]
    found = register.find(table, chain(*places)).items()
    return [(dict(zip(table.primary_key, key, strict=False)), through) for key, through in found]


def _in_the_journal(db: Connection, target: Target, register: Register) -> Iterator[list[bytes]]:
    """It has every live row, in the order of the tokens."""
    rows = db.execute(
        f"""SELECT DISTINCT ON (row_key) {commas(target.keys)}
        FROM unnest($1::bytea[]) AS token JOIN {target.journal}
            ON row_key >= token AND row_key < token || $2::bytea""",
        [list(map(token_prefix, register.by_token)), AFTER_TABLE],
        prepare=False,
    )
    for row in rows:
        yield [c.codec.write(wire) or b"" for c, wire in zip(target.shape.key, row, strict=True)]


def _in_full(db: Connection, table: Table, relation: str, which: str) -> Iterator[list[bytes]]:
    """Only the journal knows tokens, so each of these rows is tried, by as much key as it has."""
    listing = "SELECT array_agg(attname::text) FROM pg_attribute WHERE attrelid = $1::regclass"
    names = value(db, listing, relation)
    key = list(takewhile(lambda column: column.name in names, table.primary_key))
    if len(key) < len(table.partition_key):
        return
    texts = (f"coalesce(_exact ->> {literal(c.name)}, {identifier(c.name)}::text)" for c in key)
    with db.cursor("keys") as rows:
        rows.itersize = 10_000
        for row in rows.execute(f"SELECT {commas(texts)} FROM {relation} WHERE {which}"):
            given = takewhile(lambda pair: pair[1] is not None, zip(key, row, strict=True))
            words = [f"{quote(column.name)}={text}" for column, text in given]
            with suppress(MessinaError):  # under an earlier key, the name had another type
                if len(words) >= len(table.partition_key):
                    yield list(key_text.parse(table, words).values())
