"""What stops a job, kept where `status` and `wait` can show it."""

from messina.clients.postgres.connection import Connection
from messina.model.names import TableName


def report(db: Connection, name: TableName, job: str, message: str) -> None:
    db.execute(
        """INSERT INTO cdc_metadata.problems (table_name, job, message) VALUES ($1, $2, $3)
        ON CONFLICT (table_name, job) DO UPDATE SET message = excluded.message""",
        [name.dotted, job, message.replace("\0", "")],
    )


def clear(db: Connection, name: TableName, job: str) -> None:
    db.execute(
        "DELETE FROM cdc_metadata.problems WHERE table_name = $1 AND job = $2", [name.dotted, job]
    )


def clear_if_not_renewed(db: Connection, name: TableName, job: str, seen: str | None) -> str | None:
    """`seen` is what the last call returned. Each report writes the row anew, with a new xmin."""
    row, key = "cdc_metadata.problems WHERE table_name = $1 AND job = $2", [name.dotted, job]
    db.execute(f"DELETE FROM {row} AND xmin::text = $3", [*key, seen])
    found = db.execute(f"SELECT xmin::text FROM {row}", key).fetchone()
    return found[0] if found else None


def of(db: Connection, name: TableName) -> list[str]:
    rows = db.execute(
        "SELECT job, message FROM cdc_metadata.problems WHERE table_name = $1 ORDER BY since",
        [name.dotted],
    )
    return [f"{job}: {message}" for job, message in rows]
