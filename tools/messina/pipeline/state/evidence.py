"""`cdc_metadata.evidence`: each reconciliation, repair and recovery of the pipeline."""

from dataclasses import fields
from datetime import datetime

from psycopg.types.json import Json

from messina.clients.postgres.connection import Connection
from messina.model.evidence import Entry

_NAMES = [field.name for field in fields(Entry)]
_COLUMNS = ", ".join(_NAMES)


def save(db: Connection, entry: Entry) -> None:
    """An entry changes only until it has ended."""
    db.execute(
        f"""INSERT INTO cdc_metadata.evidence ({_COLUMNS})
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)
        ON CONFLICT (id) DO UPDATE SET (result, ended_at, details) = ($4, $6, $10)
        WHERE evidence.ended_at IS NULL""",
        [*(getattr(entry, name) for name in _NAMES[:-1]), Json(entry.details)],
    )


def since(db: Connection, moment: datetime) -> list[Entry]:
    """Those that began or ended from then on."""
    return _read(db, "coalesce(ended_at, started_at) >= $1", moment)


def ended_besides(db: Connection, ids: list[str]) -> list[Entry]:
    return _read(db, "ended_at IS NOT NULL AND id NOT IN (SELECT unnest($1::text[]))", ids)


def removals(db: Connection) -> list[Entry]:
    return _read(db, "kind = 'removal'")


def _read(db: Connection, which: str, *parameters: object) -> list[Entry]:
    query = f"SELECT {_COLUMNS} FROM cdc_metadata.evidence WHERE {which} ORDER BY id"
    return [Entry(**dict(zip(_NAMES, row, strict=True))) for row in db.execute(query, parameters)]
