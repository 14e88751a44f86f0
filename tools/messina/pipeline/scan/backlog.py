"""Keeping a scan from running far ahead of promote, so that the stage stays small."""

import time
from threading import Event as Flag

from messina.clients.postgres.connection import Connection, value
from messina.core.waiting import attempts
from messina.model.table import Table
from messina.pipeline.schema import layout

MOST_ROWS = 200_000
_LOOK_SECONDS, _LONGEST_WAIT_SECONDS = 0.5, 60


class Backlog:
    def __init__(self, db: Connection, table: Table) -> None:
        self._db, self._stage = db, layout.stage_table(table)
        self._has_room_until = 0.0

    def is_full(self) -> bool:
        if time.monotonic() < self._has_room_until:
            return False
        if value(self._db, f"SELECT true FROM {self._stage} OFFSET {MOST_ROWS} LIMIT 1"):
            return True
        self._has_room_until = time.monotonic() + _LOOK_SECONDS
        return False

    def await_room(self, stop: Flag) -> bool:
        """Not for long, since other tables wait for this thread."""
        for _ in attempts(_LONGEST_WAIT_SECONDS, interval=_LOOK_SECONDS):
            if stop.is_set() or not self.is_full():
                return not stop.is_set()
        return False

    def has_rows_before(self, moment: int) -> bool:
        """The watermark does not wait for the rows of an earlier scan."""
        query = f"SELECT true FROM {self._stage} WHERE commit_timestamp < $1 LIMIT 1"
        return bool(value(self._db, query, moment))
