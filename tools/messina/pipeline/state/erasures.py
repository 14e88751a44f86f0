"""PostgreSQL's copy of the register of erasures, which keeps erased events from coming back."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, replace

from psycopg.rows import class_row

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import literal
from messina.model.erasure import ErasedKey, Erasure, WrongHashKeyError
from messina.model.names import TableName
from messina.model.row_keys import PARTITION_BYTES
from messina.model.table import Column, Table
from messina.pipeline.schema import layout

GONE = "(erased)"


def record(db: Connection, erasure: Erasure) -> None:
    *about, keys = astuple(erasure)
    db.execute(
        """INSERT INTO cdc_metadata.erasures
        VALUES ($1, $2, $3, $4, $5, $6, decode($7, 'hex'), $8, $9)""",
        about,
    )
    db.cursor().executemany(
        """INSERT INTO cdc_metadata.erased_keys
        VALUES ($1, $2, decode($3, 'hex'), decode($4, 'hex'), $5, decode($6, 'hex'), $7, $8, $9)""",
        [(erasure.table, erasure.id, *key) for key in keys],
    )


def read(db: Connection) -> list[Erasure]:
    keys = defaultdict(list)
    for table, id_, *fields in db.execute(
        """SELECT table_name, erasure, encode(partition, 'hex'), encode(digest, 'hex'), length,
            encode(record_key_digest, 'hex'), masked_token, erased_through, was_found
        FROM cdc_metadata.erased_keys ORDER BY digest"""
    ):
        keys[table, id_].append(ErasedKey(*fields))
    found = db.cursor(row_factory=class_row(Erasure)).execute(
        """SELECT table_name AS table, id, erased_at, operator, host, reason,
            encode(key_id, 'hex') AS key_id, column_name AS column, dropped_at
        FROM cdc_metadata.erasures ORDER BY id, table_name"""
    )
    return [replace(erasure, keys=tuple(keys[erasure.table, erasure.id])) for erasure in found]


def has_erased_keys(db: Connection, table_name: str) -> bool:
    """Call before relying on `covering`, which finds nothing under another hash key."""
    found = db.execute(
        """SELECT DISTINCT key_id = cdc_metadata.keyed_hash('') FROM cdc_metadata.erasures
        WHERE table_name = $1 AND column_name IS NULL""",
        [table_name],
    ).fetchall()
    if (False,) in found:
        raise WrongHashKeyError(table_name)
    return bool(found)


def purged_columns(db: Connection, table: Table) -> dict[Column, int]:
    """Each with the time through which its values are erased."""
    rows = db.execute(
        """SELECT column_name, (extract(epoch FROM max(erased_at)) * 1000000)::bigint
        FROM cdc_metadata.erasures WHERE table_name = $1 AND column_name IS NOT NULL GROUP BY 1""",
        [table.name.dotted],
    )
    through: dict[str, int] = dict(rows.fetchall())
    return {column: through[column.name] for column in table.cells if column.name in through}


def holding(column: Column, through: int) -> str:
    """SQL that is true of a staged event with a purged value."""
    written = f"{literal(column.field)} = ANY (touched)"
    if column.type.multi_cell:
        written += f" OR (elements::jsonb ? {literal(column.field)}) IS TRUE"
    held = f"{layout.staged_column(column)} IS NOT NULL"
    # If it is replicated again, what the source shows now is wanted.
    is_past = "true" if column.retired else "origin = 'stream'"
    return f"(commit_timestamp <= {through} AND {is_past} AND ({written} OR {held}))"


def purge_staged(db: Connection, table: Table, where: str = "true") -> int:
    """Kafka still has the events, and may deliver them again."""
    return sum(
        db.execute(
            f"""UPDATE {layout.stage_table(table)}
            SET {layout.staged_column(column)} = NULL, touched = array_remove(touched, $1),
                elements = nullif(elements::jsonb - $1, '{{}}')::text
            WHERE {where} AND {holding(column, through)}""",
            [column.field],
            prepare=False,
        ).rowcount
        for column, through in purged_columns(db, table).items()
    )


def _over(row_key: str, table_name: str) -> str:
    return f"""cdc_metadata.erased_keys AS erased WHERE erased.table_name = {table_name}
        AND erased.partition = cdc_metadata.keyed_hash(substring({row_key} FOR {PARTITION_BYTES}))
        AND erased.digest = cdc_metadata.keyed_hash(substring({row_key} FOR erased.length))"""


def covering(event: str, table_name: str, written_at: str) -> str:
    """SQL that is true of an erased event. A delete that reaches other rows is not one."""
    return f"""EXISTS (
        SELECT FROM {_over(f"{event}.row_key", table_name)}
            AND erased.erased_through >= coalesce({written_at}, 0)
            AND substring({event}.row_key FOR erased.length)
                = substring(coalesce({event}.row_key_end, {event}.row_key) FOR erased.length)
    )"""


def erased_by(row_key: str, table_name: str, erasure: str) -> str:
    """SQL that is true of a row which that erasure names. The arguments are SQL too."""
    return f"EXISTS (SELECT FROM {_over(row_key, table_name)} AND erased.erasure = {erasure})"


def erased_through(db: Connection, name: TableName, row_keys: Sequence[bytes]) -> dict[bytes, int]:
    """For those of the rows that were ever erased."""
    if not (row_keys and has_erased_keys(db, name.dotted)):
        return {}
    rows = db.execute(
        f"""SELECT row_key, max(through) FROM unnest($2::bytea[]) AS row_key,
        LATERAL (SELECT erased_through FROM {_over("row_key", "$1")}) AS found(through)
        GROUP BY 1""",
        [name.dotted, list(row_keys)],
    )
    return dict(rows.fetchall())


def scrub_quarantine(db: Connection, which: str, *parameters: object) -> int:
    """Remove erased rows from the entries that the SQL `which` selects, and return how many."""
    removed = db.execute(
        f"""DELETE FROM cdc_metadata.quarantine AS letter
        WHERE {which} AND {covering("letter", "letter.table_name", "letter.written_at")}""",
        parameters,
    ).rowcount
    # An undecodable record tells only its partition, and may be another row's, so its entry stays.
    blanked = db.execute(
        f"""UPDATE cdc_metadata.quarantine AS letter
        SET key = NULL, record = '', stacktrace = NULL, error = '{GONE}'
        WHERE {which} AND record IS NOT NULL
            AND cdc_metadata.keyed_hash(convert_to(key, 'UTF8')) IN (
                SELECT record_key_digest FROM cdc_metadata.erased_keys
                WHERE table_name = letter.table_name
            )""",
        parameters,
    ).rowcount
    return removed + blanked
