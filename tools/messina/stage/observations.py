"""Writing to the stage what does not come through the sink."""

from collections.abc import Iterable, Mapping
from typing import Any

from messina.model.event import Origin
from messina.model.table import Table
from messina.postgres.connection import Connection
from messina.postgres.natural_types import wire_type
from messina.postgres.sql import commas
from messina.stage import layout


def write(
    db: Connection, table: Table, origin: Origin, events: Iterable[Mapping[str, Any]]
) -> None:
    """Stage events in the shape that the sink gives to those from Kafka."""
    columns = {
        "origin": "text",
        **layout.ENVELOPE,
        **{layout.staged_key(column): wire_type(column) for column in table.primary_key},
        **{layout.staged_cell(column): wire_type(column) for column in table.cells},
    }
    keys = [column.field for column in table.primary_key]
    cells = [column.field for column in table.cells]
    statement = f"COPY {layout.stage_table(table.name)} ({commas(columns)}) FROM STDIN BINARY"
    with db.cursor().copy(statement) as copy:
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
