"""The record of every event that is set aside, whichever queue it is in."""

from collections.abc import Sequence
from dataclasses import fields

import psycopg
from psycopg.rows import class_row
from psycopg.types.json import Json

from messina.clients.postgres.connection import Connection, reason, value
from messina.clients.postgres.sql import commas, tid_array
from messina.model.dead_letter import QUARANTINE, DeadLetter
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline.schema import layout
from messina.pipeline.state import erasures

_INSERT = """INSERT INTO cdc_metadata.quarantine AS known (
    table_name, queue, fingerprint, correlation_id, original_topic, kafka_partition, kafka_offset,
    key, event, record, exception_class, error, stacktrace, row_key, row_key_end, written_at
)"""
_OR_COUNT_AGAIN = """ON CONFLICT (table_name, queue, fingerprint) DO UPDATE
    SET exception_class = excluded.exception_class, error = excluded.error,
        retry_count = known.retry_count + 1, last_failed_at = now(),
        resolution = NULL, resolved_at = NULL"""
_RESOLVE = """UPDATE cdc_metadata.quarantine SET resolution = $2, resolved_at = now()
    WHERE table_name = $1 AND resolution IS NULL"""
_PAYLOAD = ("event", "record", "stacktrace")


def add(db: Connection, letters: Sequence[DeadLetter]) -> None:
    """Call in a transaction, so that no one sees the event of an erased row."""
    db.cursor().executemany(
        f"{_INSERT} VALUES ({commas(f'${n}' for n in range(1, 17))}) {_OR_COUNT_AGAIN}",
        [
            (
                letter.table_name,
                letter.queue,
                _fingerprint(letter),
                letter.correlation_id,
                letter.original_topic,
                letter.kafka_partition,
                letter.kafka_offset,
                _text(letter.key),
                None if letter.event is None else Json(letter.event),
                letter.record,
                letter.exception_class,
                _text(letter.error),
                _text(letter.stacktrace),
                *map((letter.event or {}).get, ("row_key", "row_key_end", "commit_timestamp")),
            )
            for letter in letters
        ],
    )
    erasures.scrub_quarantine(
        db,
        """(table_name, queue, fingerprint)
            IN (SELECT * FROM unnest($1::text[], $2::text[], $3::text[]))""",
        [letter.table_name for letter in letters],
        [letter.queue for letter in letters],
        [_fingerprint(letter) for letter in letters],
    )


def _fingerprint(letter: DeadLetter) -> str:
    place = f"{letter.original_topic}/{letter.kafka_partition}/{letter.kafka_offset}"
    return letter.correlation_id or place


def add_staged(db: Connection, table: Table, rows: Sequence[str], error: Exception) -> int:
    """Copy these rows of the stage, each given by its `ctid`, and return the first entry's id."""
    # The parts of a truncation share their correlation id.
    fingerprint = "concat(coalesce(correlation_id, md5(row_to_json(refused)::text)), row_key_end)"
    events = f"""SELECT DISTINCT ON ({fingerprint}) * FROM {layout.stage_table(table)} AS refused
        WHERE ctid = ANY ($2::tid[])"""
    origin = f"{fingerprint}, correlation_id, kafka_topic, kafka_partition, kafka_offset"
    return _add_refused(db, table.name, events, tid_array(rows), origin, error)


def add_expiry(db: Connection, target: layout.Target, row_key: bytes, error: Exception) -> int:
    """Record that a row could not lose what has expired in it, and return the entry's id."""
    event = f"""SELECT row_key, NULL::bytea AS row_key_end, ts AS commit_timestamp,
            'expiry' AS origin, '{target.scope}' AS scope, {commas(target.keys)}
        FROM {target.journal} WHERE row_key = $2 LIMIT 1"""
    origin = "concat(origin, row_key), NULL, NULL, NULL, NULL"
    return _add_refused(db, target.source, event, row_key, origin, error)


def _add_refused(
    db: Connection, name: TableName, events: str, which: object, origin: str, error: Exception
) -> int:
    statement = f"""WITH added AS ({_INSERT}
        SELECT $1, '{QUARANTINE}', {origin},
            (
                SELECT json_object_agg(substring(key FROM 13), value)
                FROM json_each(row_to_json(refused)) WHERE starts_with(key, 'primary_key_')
            ),
            row_to_json(refused), NULL, $3, $4, NULL, row_key, row_key_end, commit_timestamp
        FROM ({events}) AS refused {_OR_COUNT_AGAIN} RETURNING id
    ) SELECT min(id) FROM added"""
    why = reason(error) if isinstance(error, psycopg.Error) else str(error)
    return int(value(db, statement, name.dotted, which, type(error).__name__, why))


def find(db: Connection, letter_id: int) -> DeadLetter | None:
    found = _select(db, "id = $1", [letter_id], whole=True)
    return found[0] if found else None


def of_event(db: Connection, name: TableName, correlation_id: str) -> list[DeadLetter]:
    where = "table_name = $1 AND correlation_id = $2"
    return _select(db, where, [name.dotted, correlation_id], whole=True)


def unresolved(
    db: Connection, tables: Sequence[TableName], limit: int
) -> tuple[list[DeadLetter], int]:
    """The oldest, without their payloads, and how many there are in all."""
    where, names = "table_name = ANY ($1) AND resolution IS NULL", [t.dotted for t in tables]
    total = value(db, f"SELECT count(*) FROM cdc_metadata.quarantine WHERE {where}", names)
    return _select(db, f"{where} ORDER BY id LIMIT $2", [names, limit], whole=False), total


def resolve_table(
    db: Connection, name: TableName, resolution: str, ids: Sequence[int] | None = None
) -> int:
    """Close the table's open entries, or those of them in `ids`. Return how many."""
    statement = f"{_RESOLVE} AND ($3::bigint[] IS NULL OR id = ANY ($3))"
    return db.execute(statement, [name.dotted, resolution, ids]).rowcount


def resolve_classes(
    db: Connection, name: TableName, resolution: str, classes: Sequence[str]
) -> None:
    db.execute(f"{_RESOLVE} AND exception_class = ANY ($3)", [name.dotted, resolution, classes])


def _select(db: Connection, where: str, values: list[object], *, whole: bool) -> list[DeadLetter]:
    columns = commas(f.name for f in fields(DeadLetter) if whole or f.name not in _PAYLOAD)
    cursor = db.cursor(row_factory=class_row(DeadLetter))
    return list(
        cursor.execute(f"SELECT {columns} FROM cdc_metadata.quarantine WHERE {where}", values)
    )


def _text(text: str | None) -> str | None:
    return text and text.replace("\0", "\ufffd")
