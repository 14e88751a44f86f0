"""A batch, half of it updates, beside a plain INSERT ... SELECT into one indexed table."""

import struct
from collections.abc import Iterator
from statistics import median
from uuid import uuid4

from psycopg.conninfo import make_conninfo

from benchmarks.result import Result, at_most, timed
from messina.config.services import PostgresSettings
from messina.errors import DataError
from messina.model.event import Event, new_event
from messina.model.names import TableName
from messina.model.row_keys import clustering_suffix, partition_prefix
from messina.model.table import Column, Kind, Table
from messina.model.types import parse_type
from messina.postgres.connection import Connection, connect, value
from messina.promote.batch import BATCH_ROWS, Promoter
from messina.stage import catalog, migrate, observations
from messina_lab import info
from messina_lab.state import Lab

_ROUNDS = 7
_HALF = BATCH_ROWS // 2
_LEDGER = Table(
    TableName("bench", "ledger"),
    uuid4(),
    (
        Column("user_id", parse_type("bigint"), Kind.PARTITION_KEY),
        Column("seq", parse_type("bigint"), Kind.CLUSTERING),
        Column("asset", parse_type("text")),
        Column("avail", parse_type("decimal")),
        Column("frozen", parse_type("decimal")),
        Column("created_at", parse_type("timestamp")),
    ),
)
_PEER = """INSERT INTO plain
    SELECT primary_key_user_id, primary_key_seq, commit_timestamp, after_asset,
        after_avail::numeric, after_frozen::numeric, to_timestamp(after_created_at / 1000.0)
    FROM bench_stage.ledger"""


def run(lab: Lab) -> list[Result]:
    dsn = info.describe(lab)["postgres"]["dsn"]
    with connect(PostgresSettings(dsn=dsn)) as admin:
        admin.execute("DROP DATABASE IF EXISTS bench")
        admin.execute("CREATE DATABASE bench")
        with connect(PostgresSettings(dsn=make_conninfo(dsn, dbname="bench"))) as db:
            result = _measure(db)
        admin.execute("DROP DATABASE bench WITH (FORCE)")
    return [result]


def _measure(db: Connection) -> Result:
    migrate.migrate(db)
    catalog.register(db, _LEDGER, capture_from=0)
    db.execute("""CREATE TABLE plain (
        user_id bigint, seq bigint, ts bigint, asset text, avail numeric, frozen numeric,
        created_at timestamptz, PRIMARY KEY (user_id, seq, ts))""")
    promoter = Promoter(db, _LEDGER.name)
    ours, peers = [], []
    for seq in range(_ROUNDS + 1):
        observations.write(db, _LEDGER, "stream", _batch(seq))
        peers.append(timed(lambda: db.execute(_PEER)))
        ours.append(timed(promoter.promote_batch))
    counts = "SELECT ARRAY[(SELECT count(*) FROM plain), count(*)] FROM bench_history.ledger"
    if value(db, counts) != [BATCH_ROWS * (_ROUNDS + 1)] * 2:
        raise DataError("One side of the promote benchmark lost rows")
    # The first round has nothing to update.
    seconds, peer = median(ours[1:]), median(peers[1:])
    return at_most("promote", 6, seconds / peer, seconds=seconds, peer_seconds=peer)


def _batch(seq: int) -> Iterator[Event]:
    """Each user gets a new entry, and a change to the one before it."""
    at = 1_800_000_000_000_000 + seq
    for user in range(_HALF):
        partition = partition_prefix([struct.pack(">q", user)])
        entry = {"asset": "BTC", "avail": f"{user}.5", "frozen": "0.00", "created_at": at // 1000}
        for row, cells in ((seq, entry), (seq - 1, {"frozen": "1.25"})):
            row_key = partition + clustering_suffix(_LEDGER, [struct.pack(">q", row)])
            key = {"user_id": user, "seq": row}
            event = new_event(
                _LEDGER,
                b"%b%d" % (row_key, at),
                at,
                "INSERT" if row == seq else "UPDATE",
                "ROW",
                key,
                row_key,
            )
            event["after"], event["touched"] = dict(cells), list(cells)
            yield event
