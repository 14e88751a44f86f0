"""Comparing a materialized view with its base table."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from hashlib import blake2b

from messina.clients.scylla.raw import RawSession
from messina.model.names import TableName, quote
from messina.recovery.cql_text import real_conditions

_PASSES = 3
_PAGE_ROWS = 5000
_OF_VIEW = "WHERE keyspace_name = %s AND {} = %s"


def count_wrong_rows(session: RawSession, view: TableName) -> tuple[int, int]:
    """Return the rows that it should have, and those that it lacks or should not have.

    Under writes the two differ for a moment, so a row counts only if it does in every pass.
    """
    cql, names = session.cql, (view.keyspace, view.table)
    query = "SELECT base_table_name, where_clause FROM system_schema.views"
    [(base, where)] = cql.read_system(f"{query} {_OF_VIEW.format('view_name')}", names)
    query = "SELECT column_name, kind FROM system_schema.columns"
    columns = cql.read_system(f"{query} {_OF_VIEW.format('table_name')}", names)
    keys = [index for index, (_, kind) in enumerate(columns) if kind != "regular"]
    select = f"SELECT {', '.join(quote(name) for name, _ in columns)} FROM"
    conditions = " AND ".join(real_conditions(where))
    filtered = f" WHERE {conditions} ALLOW FILTERING" * bool(conditions)
    scans = {
        1: f"{select} {TableName(view.keyspace, base).cql}{filtered}",
        -1: f"{select} {view.cql}",
    }

    counts = {}
    # The two come in different orders. An unnamed database lives in a temporary file.
    with closing(sqlite3.connect("")) as db:
        db.execute("CREATE TABLE seen (pass, digest, side)")
        for number in range(_PASSES):
            for side, scan in scans.items():
                rows = ((number, digest, side) for digest in _digests(session, scan, keys))
                counts[side] = db.executemany("INSERT INTO seen VALUES (?, ?, ?)", rows).rowcount
            [(wrong,)] = db.execute(
                """SELECT count(*) FROM (SELECT 1 FROM seen GROUP BY digest
                HAVING abs(sum(side)) = ?)""",
                [number + 1],
            )
            if not wrong:
                break
    return counts[1], wrong


def _digests(session: RawSession, scan: str, keys: Sequence[int]) -> Iterator[bytes]:
    for page in session.prepare(f"{scan} BYPASS CACHE", _PAGE_ROWS).pages(()):
        for row in page:
            if all(row[index] is not None for index in keys):
                yield blake2b(repr(row).encode(), digest_size=16).digest()
