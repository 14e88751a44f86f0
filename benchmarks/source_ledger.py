"""A large ledger at the source, and the same rows in a plain PostgreSQL table."""

from cassandra.concurrent import execute_concurrent_with_args

from messina.clients.postgres.connection import Connection
from messina.clients.scylla.cql import Cql
from messina.model import clock
from messina.model.names import TableName

ENTRIES = 100
"""Of each user."""
COLUMNS = """(
    user_id bigint, seq bigint, asset text, avail decimal, frozen decimal, created_at timestamp,
    PRIMARY KEY (user_id, seq)
)"""
SELECTED = "user_id, seq, asset, avail, frozen, created_at"
_FIRST_MILLISECOND = 1_700_000_000_000


def create_keyspace(cql: Cql) -> None:
    cql.execute(
        "CREATE KEYSPACE IF NOT EXISTS bench WITH tablets = {'enabled': false} AND"
        " replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
    )


def users_for(rows: int) -> range:
    return range(rows // ENTRIES)


def at_rest(cql: Cql, rows: int) -> TableName:
    """A ledger that no benchmark changes, so that a lab needs to be filled with it only once."""
    name = TableName("bench", f"ledger_{rows}")
    create_keyspace(cql)
    cql.execute(f"CREATE TABLE IF NOT EXISTS {name} {COLUMNS}")
    if not cql.execute(f"SELECT seq FROM {name} WHERE user_id = {users_for(rows)[-1]} LIMIT 1"):
        fill_source(cql, name, users_for(rows))
    return name


def fill_source(cql: Cql, name: TableName, users: range) -> None:
    """A user to a request, or Python would take longest. Each row is a write of its own time."""

    def values_of(user: int) -> dict[str, object]:
        now = clock.now()
        times = {f"t{seq}": now + seq for seq in range(ENTRIES)}
        return {"user": user, "asset": f"ASSET{user % 50}", "at": _FIRST_MILLISECOND + user} | times

    inserts = "".join(
        f"INSERT INTO {name} ({SELECTED})"
        f" VALUES (:user, {seq}, :asset, {seq * 7919}.{seq:02}, 0.{seq:04}, :at)"
        f" USING TIMESTAMP :t{seq};"
        for seq in range(ENTRIES)
    )
    batch = cql.session.prepare(f"BEGIN UNLOGGED BATCH {inserts} APPLY BATCH")
    batch.is_idempotent = True
    values = map(values_of, users)
    for _ in execute_concurrent_with_args(cql.session, batch, values, 4, results_generator=True):
        pass


def fill_plain_table(db: Connection, table: str, users: range) -> None:
    db.execute(f"CREATE TABLE IF NOT EXISTS {table} {COLUMNS}")
    db.execute(f"INSERT INTO {table} {_rows(users)}")
    db.execute(f"VACUUM {table}")
    db.execute("CHECKPOINT")


def staged(stage: str) -> str:
    """A query for a stage's rows in the ledger's own types."""
    return f"""SELECT primary_key_user_id, primary_key_seq, after_asset, after_avail::numeric,
        after_frozen::numeric, cdc_metadata.to_timestamptz(after_created_at * 1000) FROM {stage}"""


def is_ledger(db: Connection, query: str, users: range) -> bool:
    """Whether the query gives the rows that `fill_source` writes."""
    return same_rows(db, query, _rows(users))


def same_rows(db: Connection, *queries: str) -> bool:
    digest = "SELECT count(*), sum(hash_record_extended(found, 0)) FROM ({}) AS found"
    return len({db.execute(digest.format(query)).fetchone() for query in queries}) == 1


def scattered(users: range) -> str:
    """A query for those rows with their users in no order, as a scan by token gives them."""
    return f"SELECT * FROM ({_rows(users)}) AS rows(u, seq) ORDER BY hashint8(u), u, seq"


def _rows(users: range) -> str:
    return f"""
        SELECT u::bigint, seq::bigint, 'ASSET' || u % 50, seq * 7919 + seq * 0.01, seq * 0.0001,
            timestamptz 'epoch' + ({_FIRST_MILLISECOND} + u) * interval '1 ms'
        FROM generate_series({users.start}, {users.stop - 1}) AS u,
            generate_series(0, {ENTRIES - 1}) AS seq"""
