"""The numbered migrations of `cdc_metadata`, which also version the per-table layout."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files

from messina.clients.postgres.connection import PATIENCE, Connection, connect, value
from messina.clients.postgres.locks import AdvisoryLock, Key
from messina.config.settings import Settings, need
from messina.core.errors import APPLY_TABLES, MessinaError
from messina.pipeline.state import catalog, reading


def _scripts() -> list[str]:
    found = (files(__package__) / "migrations").iterdir()
    return [script.read_text() for script in sorted(found, key=lambda script: script.name)]


def stored_version(db: Connection) -> int:
    """0 for a database that Messina has not used."""
    if not value(db, "SELECT to_regclass('cdc_metadata.migrations')"):
        return 0
    version: int = value(db, "SELECT max(version) FROM cdc_metadata.migrations")
    if version > len(_scripts()):
        raise MessinaError(
            f"cdc_metadata is at version {version}, written by a newer Messina",
            "Upgrade Messina on this machine.",
        )
    return version


def is_current(db: Connection) -> bool:
    return stored_version(db) == len(_scripts())


def is_behind(db: Connection) -> bool:
    """Whether an earlier release set it up."""
    return 0 < stored_version(db) < len(_scripts())


def require_current(db: Connection) -> None:
    if not is_current(db):
        raise MessinaError("PostgreSQL is not set up for this version of Messina", APPLY_TABLES)


@contextmanager
def database(settings: Settings) -> Iterator[Connection]:
    """A connection to a database that this version of Messina can use."""
    with connect(need(settings.postgres, "postgres")) as db:
        require_current(db)
        yield db


def migrate(db: Connection) -> None:
    with db.transaction():
        db.execute(PATIENCE)
        AdvisoryLock(db, "cdc_metadata.migrations", key=Key.SHORT_HASH).take_for_transaction()
        applied = stored_version(db)
        if not applied:
            db.execute("""
                CREATE SCHEMA IF NOT EXISTS cdc_metadata;
                CREATE TABLE cdc_metadata.migrations (
                    version integer PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now()
                )
            """)
        for version, script in enumerate(_scripts()[applied:], start=applied + 1):
            db.execute(script)
            db.execute("INSERT INTO cdc_metadata.migrations (version) VALUES ($1)", [version])
        if applied < len(_scripts()):
            for entry in catalog.read_all(db):
                reading.provide(db, entry.table)
