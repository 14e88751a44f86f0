"""Writing to the stage what does not come through the sink."""

from collections.abc import Iterable, Mapping
from typing import Any

from messina.clients.postgres.connection import Connection
from messina.clients.postgres.sql import commas, identifier
from messina.model.event import Origin
from messina.model.table import Table
from messina.pipeline.schema import layout

_HEADER, _TRAILER = b"PGCOPY\n\xff\r\n\0" + bytes(8), b"\xff\xff"


def write(
    db: Connection, table: Table, origin: Origin, events: Iterable[Mapping[str, Any]]
) -> None:
    """Stage events in the shape that the sink gives to those from Kafka."""
    columns = layout.stage_columns(table)
    keys = [column.field for column in table.primary_key]
    cells = [column.field for column in table.cells]
    with db.cursor().copy(_copy(table, columns)) as copy:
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


def write_copied(db: Connection, table: Table, columns: Iterable[str], rows: memoryview) -> None:
    """Stage rows that are in the binary form of COPY already."""
    with db.cursor().copy(_copy(table, columns)) as copy:
        for part in (_HEADER, rows, _TRAILER):
            copy.write(part)


def _copy(table: Table, columns: Iterable[str]) -> str:
    names = commas(map(identifier, columns))
    return f"COPY {layout.stage_table(table)} ({names}) FROM STDIN BINARY"
