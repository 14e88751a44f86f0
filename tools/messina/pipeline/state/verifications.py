"""The record of each verification of history, or of PostgreSQL's backups."""

from dataclasses import astuple, fields, replace
from datetime import datetime

from messina.clients.postgres.connection import Connection, value
from messina.model.names import TableName
from messina.model.verification import Verification

_COLUMNS = ", ".join(field.name for field in fields(Verification))
_FIRST_MIGRATION = 9


def save(db: Connection, found: Verification) -> None:
    db.execute(
        f"""INSERT INTO cdc_metadata.verifications ({_COLUMNS})
        VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)""",
        [*astuple(found)[:-1], list(found.problems)],
    )


def read_all(db: Connection) -> list[Verification]:
    return _read(db, "ORDER BY started_at")


def latest_of_history(db: Connection, name: TableName) -> Verification | None:
    """Not of a history that was removed, before the table was added again."""
    newest = """WHERE kind = 'history' AND subject = $1 AND started_at > ALL (
        SELECT started_at FROM cdc_metadata.evidence WHERE kind = 'removal' AND subject = $1
    ) ORDER BY started_at DESC LIMIT 1"""
    return next(iter(_read(db, newest, str(name))), None)


def recorded_since(db: Connection) -> datetime:
    query = "SELECT applied_at FROM cdc_metadata.migrations WHERE version = $1"
    since: datetime = value(db, query, _FIRST_MIGRATION)
    return since


def _read(db: Connection, clauses: str, *parameters: object) -> list[Verification]:
    rows = db.execute(f"SELECT {_COLUMNS} FROM cdc_metadata.verifications {clauses}", parameters)
    return [replace(Verification(*row), problems=tuple(row[-1])) for row in rows]
