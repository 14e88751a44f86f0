"""Where in PostgreSQL a source table goes."""

from dataclasses import dataclass
from typing import Literal

from messina.model.names import TableName

Layer = Literal["replica", "history", "stage"]


@dataclass(frozen=True)
class Destination:
    """Each name's `keyspace` is a PostgreSQL schema."""

    replica: TableName
    history: TableName
    stage: TableName

    @classmethod
    def usual(cls, source: TableName) -> "Destination":
        schemas = (source.keyspace + suffix for suffix in ("", "_history", "_stage"))
        return cls(*(TableName(schema, source.table) for schema in schemas))
