"""The data: one table of incompressible blobs, in the SSTables that flushes leave."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import PurePosixPath

from benchmarks.backup.node import NODETOOL, Node
from messina.clients.scylla.cql import Cql
from messina.config.settings import load, need
from messina.core.errors import MessinaError, UnavailableError
from messina.core.waiting import attempts
from messina.model.names import TableName

NAME = TableName("bench_backup", "blobs")
DATA_DIRECTORY = "/var/lib/scylla/data"

_BLOB_BYTES = 100_000
_ASIDE = "/var/lib/scylla/bench-aside"
_START_SECONDS = 300


def fill(node: Node, size: int) -> None:
    with _connect(node) as cql:
        cql.execute(f"DROP KEYSPACE IF EXISTS {NAME.keyspace}")
        # With no commit log it loads sooner, and a restart cannot bring rows back.
        cql.execute(
            f"CREATE KEYSPACE {NAME.keyspace} WITH tablets = {{'enabled': false}} AND"
            " replication = {'class': 'NetworkTopologyStrategy', 'replication_factor': 1}"
            " AND durable_writes = false"
        )
        cql.execute(
            f"CREATE TABLE {NAME} (id bigint PRIMARY KEY, v blob) WITH"
            " compaction = {'class': 'SizeTieredCompactionStrategy', 'enabled': 'false'}"
        )
        insert = cql.session.prepare(f"INSERT INTO {NAME} (id, v) VALUES (?, ?)")
        for key in range(size // _BLOB_BYTES):
            cql.execute(insert, (key, os.urandom(_BLOB_BYTES)))
    node.run(NODETOOL, "flush")


def files(node: Node) -> dict[str, int]:
    """The size of each of the table's live files, by its path."""
    listing = node.run(
        *("find", f"{DATA_DIRECTORY}/{NAME.keyspace}", "-maxdepth", "2", "-type", "f"),
        *("-printf", r"%p %s\n"),
    )
    return {path: int(size) for path, size in map(str.split, listing.splitlines())}


@contextmanager
def emptied(node: Node) -> Iterator[None]:
    """Hide the table's files for a while, which is quicker than writing them again."""
    paths = list(files(node))
    if not paths:
        raise MessinaError(f"{NAME} has no files", "Fill it first.")
    node.run("mkdir", "-p", _ASIDE)
    try:
        _move(node, paths, _ASIDE)
        yield
    finally:
        hidden = node.run("find", _ASIDE, "-type", "f").split()
        _move(node, hidden, str(PurePosixPath(paths[0]).parent))


def _move(node: Node, paths: list[str], directory: str) -> None:
    with node.stopped("scylla-server"):
        node.run("mv", *paths, directory)
    for _ in attempts(_START_SECONDS):
        with suppress(UnavailableError), _connect(node):
            return
    raise UnavailableError("ScyllaDB did not start again", "See its journal.")


def _connect(node: Node) -> Cql:
    return Cql(need(load(node.lab.config).scylla, "scylla"))
