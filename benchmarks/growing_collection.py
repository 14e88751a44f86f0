"""The space that 2,000 additions to one map take, beside 500, with history off."""

import struct
from uuid import uuid4

from benchmarks.labs import Labs
from benchmarks.result import Result, at_most
from benchmarks.scratch_database import database
from messina.clients.postgres.connection import Connection, value
from messina.core.errors import DataError
from messina.model import elements, framing
from messina.model.event import Event, join_elements, new_event
from messina.model.names import TableName
from messina.model.row_keys import partition_prefix
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.pipeline.promote.batch import Promoter
from messina.pipeline.schema import layout
from messina.pipeline.state import catalog, history, observations

_MAP = parse_type("map<int, text>")
_COLUMNS = (Column("id", parse_type("int"), Kind.PARTITION_KEY), Column("entries", _MAP))
_AT_ONCE = 20


def run(labs: Labs) -> list[Result]:
    with database(labs.whole()) as db:
        few, many = (_megabytes(db, additions) for additions in (500, 2000))
    return [at_most("growing_collection", 5, many / few, megabytes=many, peer_megabytes=few)]


def _megabytes(db: Connection, additions: int) -> float:
    """It vacuums after each batch, so the files also have room for a few replaced states."""
    table = Table(TableName("bench", f"map_{additions}"), uuid4(), _COLUMNS)
    catalog.register(db, table, capture_from=0)
    history.configure(db, table.name, keep=False, retention=None)
    promoter, tables = Promoter(db, table.name), layout.all_tables(table)
    for first in range(0, additions, _AT_ONCE):
        events = (_addition(table, number) for number in range(first, first + _AT_ONCE))
        observations.write(db, table, "stream", events)
        while promoter.promote_batch():
            pass
        db.execute(f"VACUUM {', '.join(tables)}")
    replica = layout.targets(table)[0].replica
    if value(db, f"SELECT count(*) FROM {replica}, jsonb_each(entries)") != additions:
        raise DataError(f"{replica} lacks some of its entries")
    size = "SELECT sum(pg_total_relation_size(name)) FROM unnest($1::text[]) AS name"
    return float(value(db, size, tables)) / 10**6


def _addition(table: Table, number: int) -> Event:
    """Of 100 bytes, most of which do not compress."""
    text = "-".join(uuid4().hex for _ in range(3)).encode().ljust(100)
    entry = framing.join(_MAP, [struct.pack(">i", number), text])
    at, row_key = 1_800_000_000_000_000 + number, partition_prefix([bytes(4)])
    event = new_event(table, b"%d" % at, at, "UPDATE", "ROW", {"id": 0}, row_key)
    change = elements.logged_change(_MAP, entry, None, False, None)
    event["elements"] = join_elements({"entries": change})
    return event
