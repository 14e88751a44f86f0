"""Reading and changing one table's row of `cdc_metadata.tables`. Only this package calls these.

In each piece of SQL, $1 is the table's name, and the values follow from $2.
"""

from typing import Any

from messina.clients.postgres.connection import Connection
from messina.core.errors import APPLY_TABLES, MessinaError
from messina.model.names import TableName


class NotRegisteredError(MessinaError):
    def __init__(self, name: TableName) -> None:
        super().__init__(f"PostgreSQL has no replica of {name} yet", APPLY_TABLES)


def select(db: Connection, name: TableName, columns: str, *values: object) -> tuple[Any, ...]:
    statement = f"SELECT {columns} FROM cdc_metadata.tables WHERE table_name = $1"
    if (found := db.execute(statement, [name.dotted, *values]).fetchone()) is None:
        raise NotRegisteredError(name)
    return found


def update(
    db: Connection, name: TableName, changes: str, *values: object, only_if: str = "true"
) -> bool:
    """Return whether the row was changed."""
    statement = f"UPDATE cdc_metadata.tables SET {changes} WHERE table_name = $1 AND ({only_if})"
    return db.execute(statement, [name.dotted, *values]).rowcount > 0
