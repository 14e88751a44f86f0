"""Writing to the stage what does not come through the sink."""

from collections.abc import Iterable, Mapping
from typing import Any

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas, identifier
from messina.model.event import Origin
from messina.model.table import Table
from messina.pipeline.schema import layout


def write(
    db: Connection, table: Table, origin: Origin, events: Iterable[Mapping[str, Any]]
) -> None:
    """Stage events in the shape that the sink gives to those from Kafka."""
    columns = layout.stage_columns(table)
    keys = [column.field for column in table.primary_key]
    cells = [column.field for column in table.cells]
    into = f"{layout.stage_table(table)} ({commas(map(identifier, columns))})"
    with db.cursor().copy(f"COPY {into} FROM STDIN BINARY") as copy:
        copy.set_types(list(columns.values()))
        for event in events:
            copy.write_row(
                [
                    origin,
                    *map(event.get, layout.ENVELOPE),
                    *map(event["primary_key"].get, keys),
                    *map((event["after"] or {}).get, cells),
                ]
            )
