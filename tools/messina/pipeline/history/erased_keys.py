"""Finding an erasure's keys again, in a database that was restored to before it."""

from collections.abc import Iterator

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas, identifier, literal
from messina.model import key_text
from messina.model.erasure import Register
from messina.model.key_text import Key
from messina.model.names import quote
from messina.model.row_keys import AFTER_TABLE, token_prefix
from messina.pipeline.schema import layout
from messina.pipeline.schema.layout import Target
from messina.pipeline.state.catalog import ReplicatedTable


def find(db: Connection, entry: ReplicatedTable, register: Register) -> list[tuple[Key, int]]:
    """Each with the time that it is erased through. Call in a transaction."""
    table = entry.table
    rows = (
        key
        for target in layout.targets(table)
        for keys in (_in_the_journal(db, target, register), _only_in_history(db, entry, target))
        for key in keys
    )
    found = register.find(table, rows).items()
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


def _only_in_history(
    db: Connection, entry: ReplicatedTable, target: Target
) -> Iterator[list[bytes]]:
    """Rows that have gone. History knows no tokens, so each of them is tried."""
    key = target.shape.key
    texts = (f"coalesce(_exact ->> {literal(c.name)}, {identifier(c.name)}::text)" for c in key)
    with db.cursor("gone") as rows:
        rows.itersize = 10_000
        rows.execute(
            f"""SELECT {commas(texts)} FROM {target.history}
            WHERE _valid_to IS NULL AND (_deleted OR {not entry.keeps_history})"""
        )
        for row in rows:
            words = (f"{quote(c.name)}={text}" for c, text in zip(key, row, strict=True))
            yield list(key_text.parse(entry.table, words).values())
