"""Sealing, as it is, the history that a release without seals left. Promote goes on meanwhile."""

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas
from messina.model.names import TableName
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, seals


def seal_if_inherited(db: Connection, name: TableName) -> None:
    if not _is_unsealed(seals.read(db, name)):
        return
    tables = layout.shown_tables(catalog.read(db, name).table)
    with db.transaction():
        db.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        # Before the snapshot, which a rewrite would empty.
        db.execute(f"LOCK {commas(tables)} IN ACCESS SHARE MODE")
        days = seals.measure(db, catalog.read(db, name).table)
        days.subtract(seals.read_days(db, name))
    with db.transaction():
        if _is_unsealed(seals.read(db, name, lock=True)):
            days.update(seals.read_days(db, name))
            seals.begin(db, name, "found", days)


def _is_unsealed(seal: seals.Seal | None) -> bool:
    return seal is not None and seal.basis == "unsealed"
