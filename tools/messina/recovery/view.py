"""Drop a materialized view, build it anew from its base table, and compare the two."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing
from hashlib import blake2b
from typing import Any

from messina.backup.cluster import following
from messina.backup.cluster.connection import Cluster, quiet
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Tell
from messina.backup.repository.catalog import Catalog, Statement
from messina.backup.repository.documents import Document
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.schema import read_columns, read_views
from messina.config.settings import Settings, need
from messina.core.errors import DataError, MessinaError
from messina.model.cql_text import real_conditions
from messina.model.names import TableName, quote
from messina.recovery.connection import connect
from messina.recovery.table import automatic_snapshots, preparation, table_state
from messina.recovery.table.orders import AwaitViews

_DROP_SECONDS = 600
_PASSES = 3
_PAGE_ROWS = 5000


class _SavedView(Document):
    """Kept for as long as the view may be missing."""

    statement: Statement


def rebuild_view(
    settings: Settings, view: TableName, *, dry_run: bool = False, tell: Tell = quiet
) -> dict[str, Any]:
    purpose, key = f"rebuild of {view}", f"views/{view.dotted}.json"
    with connect(settings) as cluster:
        repository, cql = cluster.repository, cluster.cql
        if not dry_run and (run := following.join(repository, purpose, tell)):
            return {"view": str(view), "rebuilt": True, "summary": list(run.summary)}
        statement = _definition(cluster, view, key)
        planned = {"view": str(view), "definition": statement.cql, "rebuilt": False}
        if dry_run:
            plan = f"Would drop {view}, build it again and compare it with its base table."
            return planned | {"summary": [plan, "Reads of the view are incomplete meanwhile."]}
        with cluster.leading(purpose, tell) as leader:
            live = read_catalog(cql)
            preparation.require_every_node(leader, live)
            repository.write(key, _SavedView(statement=statement))
            leader.tell(f"Building {view}. Its definition is in {repository.store.url(key)}")
            with automatic_snapshots.adopted(leader, live.nodes, view):
                cql.execute(f"DROP MATERIALIZED VIEW IF EXISTS {view.cql}", timeout=_DROP_SECONDS)
            table_state.create(cql, statement)
            order = AwaitViews(keyspace=view.keyspace, views=(view.table,))
            leader.ask({min(live.nodes): order}).from_all()
            repository.store.delete(key)
            leader.tell(f"Comparing {view} with its base table")
            rows, wrong = _count_wrong_rows(RawSession(cql), view)
            if wrong:
                raise DataError(
                    f"{view} was rebuilt, and {wrong:,} row(s) still differ from its base table",
                    "The base table's replicas may disagree: run `messina node repair` on each"
                    " node, and then run this again.",
                )
            summary = (f"Rebuilt {view}. Its {rows:,} row(s) match its base table.",)
            leader.lock.note(summary=summary)
    return planned | {"rebuilt": True, "rows": rows, "summary": list(summary)}


def check_view(settings: Settings, view: TableName) -> dict[str, Any]:
    with Cql(need(settings.scylla, "scylla")) as cql:
        if _in(read_catalog(cql), view) is None:
            raise MessinaError(f"The cluster has no view {view}", "Check the spelling.")
        rows, wrong = _count_wrong_rows(RawSession(cql), view)
    if wrong:
        raise DataError(
            f"{wrong:,} row(s) differ between {view} and its base table",
            f"Rebuild the view with `messina recover view {view}`.",
        )
    return {"view": str(view), "rows": rows, "summary": [f"Its {rows:,} row(s) are right."]}


def _definition(cluster: Cluster, view: TableName, key: str) -> Statement:
    """The live one, or an interrupted rebuild's, or that of the newest backup that has one."""
    repository, live = cluster.repository, read_catalog(cluster.cql)
    if view.dotted in live.tables:
        raise MessinaError(
            f"{view} is a table, not a view",
            "Restore a table with `messina restore`.",
        )
    if found := _in(live, view):
        return found
    if saved := repository.read(_SavedView, key):
        return saved.statement
    for manifest in map(repository.manifest, repository.backup_ids()):
        if view.dotted in manifest.skipped and (
            found := _in(repository.objects.read_document(Catalog, manifest.catalog), view)
        ):
            return found
    raise MessinaError(
        f"Neither the cluster nor a backup has a view {view}",
        "Check the spelling, and quote a mixed-case name.",
    )


def _in(catalog: Catalog, view: TableName) -> Statement | None:
    rows = (row for table in catalog.tables.values() for row in table.derived)
    wanted = ("view", view.keyspace, view.table)
    return next((row for row in rows if (row.type, row.keyspace, row.name) == wanted), None)


def _count_wrong_rows(session: RawSession, view: TableName) -> tuple[int, int]:
    """Return the rows that it should have, and those that it lacks or should not have.

    Under writes the two differ for a moment, so a row counts only if it does in every pass.
    """
    [stored] = (found for found in read_views(session.cql, view.keyspace) if found.name == view)
    columns = read_columns(session.cql, view)
    keys = [index for index, column in enumerate(columns) if column.kind != "regular"]
    select = f"SELECT {', '.join(quote(column.name) for column in columns)} FROM"
    conditions = " AND ".join(real_conditions(stored.where))
    filtered = f" WHERE {conditions} ALLOW FILTERING" if conditions else ""
    scans = {
        1: f"{select} {stored.base.cql}{filtered}",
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
