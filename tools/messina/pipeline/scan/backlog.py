"""Keeping a scan from running far ahead of promote, so that the stage stays small."""

import time

from messina.clients.postgres.connection import Connection, value
from messina.model.table import Table
from messina.pipeline.schema import layout

MOST_ROWS = 200_000
LOOK_SECONDS = 0.5


class Backlog:
    def __init__(self, db: Connection, table: Table) -> None:
        self._db = db
        self._query = f"SELECT true FROM {layout.stage_table(table)} OFFSET {MOST_ROWS} LIMIT 1"
        self._has_room_until = 0.0

    def is_full(self) -> bool:
        if time.monotonic() < self._has_room_until:
            return False
        if value(self._db, self._query):
            return True
        self._has_room_until = time.monotonic() + LOOK_SECONDS
        return False
