"""A ledger in a PostgreSQL database of its own, with promote and nothing before it."""

import struct
from collections.abc import Iterable
from uuid import uuid4

from messina.clients.postgres.connection import Connection, value
from messina.core.errors import DataError
from messina.model.event import Event, new_event
from messina.model.names import TableName
from messina.model.row_keys import clustering_suffix, partition_prefix
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.state import catalog, observations

_COLUMNS = (
    Column("user_id", parse_type("bigint"), Kind.PARTITION_KEY),
    Column("seq", parse_type("bigint"), Kind.CLUSTERING),
    Column("asset", parse_type("text")),
    Column("avail", parse_type("decimal")),
    Column("frozen", parse_type("decimal")),
    Column("created_at", parse_type("timestamp")),
)


class Ledger:
    """Each of its events is later than the one before, and makes a version."""

    def __init__(self, db: Connection, name: str) -> None:
        self._db = db
        self._table = Table(TableName("bench", name), uuid4(), _COLUMNS)
        self.name = self._table.name
        self._events = 0
        catalog.register(db, self._table, capture_from=0)
        # As after its first backfill, from when promote also lists the keys that it changes.
        db.execute("UPDATE cdc_metadata.tables SET known_from = now()")
        self.promote = Promoter(db, self._table.name).promote_batch

    def stage(self, events: Iterable[Event]) -> None:
        observations.write(self._db, self._table, "stream", events)

    def insert(self, user: int, seq: int) -> Event:
        cells = {"asset": "BTC", "avail": f"{user}.5", "frozen": "0.00", "created_at": seq}
        return self._event(user, seq, cells)

    def update(self, user: int, seq: int) -> Event:
        return self._event(user, seq, {"frozen": f"{self._events}.25"})

    def check(self) -> None:
        count = f"SELECT count(*) FROM bench_history.{self._table.name.table}"
        if value(self._db, count) != self._events:
            raise DataError(f"The history of {self._table.name} lacks a version for some event")

    def _event(self, user: int, seq: int, cells: dict[str, object]) -> Event:
        self._events += 1
        at = 1_800_000_000_000_000 + self._events
        row_key = partition_prefix([struct.pack(">q", user)])
        row_key += clustering_suffix(self._table, [struct.pack(">q", seq)])
        key = {"user_id": user, "seq": seq}
        is_new = "asset" in cells
        event = new_event(
            self._table, b"%d" % at, at, "INSERT" if is_new else "UPDATE", "ROW", key, row_key
        )
        event["after"], event["touched"] = cells, list(cells)
        return event
