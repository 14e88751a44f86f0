"""How far each table's late writes are in the replica, and asking capture to look for them now."""

from messina.clients.postgres.connection import Connection
from messina.model import clock
from messina.model.audit import Asked, Audited
from messina.model.names import TableName
from messina.pipeline.state import row


def read(db: Connection, name: TableName) -> Audited:
    return Audited(*row.select(db, name, "audited_until, fully_audited_until"))


def publish(db: Connection, name: TableName, audited: Audited) -> None:
    columns = "(audited_until, fully_audited_until)"
    row.update(db, name, f"{columns} = ($2, $3)", *audited, only_if=f"{columns} <> ($2, $3)")


def ask(db: Connection, name: TableName, asked: Asked) -> None:
    changes = """audit_asked_until = greatest(audit_asked_until, $2),
        full_audit_asked_until = greatest(full_audit_asked_until, $3)"""
    row.update(db, name, changes, *asked)


def note_unlogged_change(db: Connection, name: TableName) -> None:
    """Have capture end the archive's span: a replay across it would lack that change."""
    row.update(db, name, "unlogged_at = $2", clock.now())
