"""A large ledger at the source, and the same rows in a plain PostgreSQL table."""

from cassandra.concurrent import execute_concurrent_with_args

from messina.model.names import TableName
from messina.postgres.connection import Connection
from messina.scylla.cql import Cql

ENTRIES = 100
"""Of each user."""
COLUMNS = """(
    user_id bigint, seq bigint, asset text, avail decimal, frozen decimal, created_at timestamp,
    PRIMARY KEY (user_id, seq)
)"""
_FIRST_MILLISECOND = 1_700_000_000_000


def create_keyspace(cql: Cql) -> None:
    cql.execute(
        "CREATE KEYSPACE IF NOT EXISTS bench WITH tablets = {'enabled': false} AND"
        " replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
    )


def fill_source(cql: Cql, name: TableName, users: range) -> None:
    """A user to a statement, with few values to bind: Python would otherwise take longest."""
    inserts = "".join(
        f"INSERT INTO {name} (user_id, seq, asset, avail, frozen, created_at)"
        f" VALUES (:user, {seq}, :asset, {seq * 7919}.{seq:02}, 0.{seq:04}, :at);"
        for seq in range(ENTRIES)
    )
    batch = cql.session.prepare(f"BEGIN UNLOGGED BATCH {inserts} APPLY BATCH")
    batch.is_idempotent = True
    values = ({"user": u, "asset": f"ASSET{u % 50}", "at": _FIRST_MILLISECOND + u} for u in users)
    for _ in execute_concurrent_with_args(cql.session, batch, values, 4, results_generator=True):
        pass


def fill_plain_table(db: Connection, table: str, users: range) -> None:
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} {COLUMNS}")
    db.execute(f"""
        INSERT INTO {table}
        SELECT u, seq, 'ASSET' || u % 50, seq * 7919 + seq * 0.01, seq * 0.0001,
            timestamp 'epoch' + ({_FIRST_MILLISECOND} + u) * interval '1 ms'
        FROM generate_series({users.start}, {users.stop - 1}) AS u,
            generate_series(0, {ENTRIES - 1}) AS seq
    """)
    db.execute(f"VACUUM {table}")
    db.execute("CHECKPOINT")
