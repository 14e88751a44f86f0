"""An application that retries each write until it is acknowledged, and a watch on the replica."""

import itertools
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psycopg
import yaml
from cassandra import DriverException
from cassandra.cluster import NoHostAvailable
from tests.support.background import repeating

from messina.core.waiting import attempts


def declare_ledger(lab, replicas, **variables):
    """Put the table bank.ledger in the inventory, with these variables beside it."""
    directory = Path(lab.info["inventory"], "group_vars/all")
    (directory / "bank.cql").write_text(f"""CREATE KEYSPACE bank
        WITH replication = {{'class': 'NetworkTopologyStrategy', 'replication_factor': {replicas}}}
        AND tablets = {{'enabled': false}};
        CREATE TABLE bank.ledger (id bigint PRIMARY KEY, v bigint);""")
    listed = {
        "scylla_cql_files": ["{{ inventory_dir }}/group_vars/all/bank.cql"],
        "messina_tables": [{"name": "bank.ledger", "slices": 2}],
    }
    # Ansible reads the files in the order of their names, so this one overrides vault.yml.
    (directory / "with_ledger.yml").write_text(yaml.safe_dump(listed | variables))


class Load:
    """On a table such as that ledger, at the lab's default of QUORUM."""

    def __init__(self, lab, table):
        self.lab, self.table = lab, table
        with lab.cql_cluster() as cluster:
            cql = cluster.connect()
            cql.execute(
                "CREATE ROLE IF NOT EXISTS writer WITH PASSWORD = 'writer' AND LOGIN = true"
            )
            cql.execute(f"GRANT MODIFY ON {table} TO writer")
            self.acknowledged = dict(map(tuple, cql.execute(f"SELECT id, v FROM {table}")))
        self._numbers = itertools.count(max(self.acknowledged, default=-1) + 1)

    @contextmanager
    def running(self):
        """Yield the longest seconds in which no write was acknowledged, and the watermark stood."""
        longest = {"writes": 0.0, "replication": 0.0}
        with self._postgres() as db, self.lab.cql_cluster("writer", "writer") as cluster:
            cql = cluster.connect(wait_for_all_pools=True)
            with (
                repeating(lambda: self._write(cql, longest), 0.05, seconds_to_end=120),
                repeating(self._watcher(db, longest), 0.5, seconds_to_end=120),
            ):
                yield longest

    def assert_exact(self):
        self.lab.messina("wait", "--timeout", "5m")
        with self._postgres() as db, self.lab.cql_cluster() as cluster:
            query = f"SELECT id, v FROM {self.table}"
            assert dict(map(tuple, cluster.connect().execute(query))) == self.acknowledged
            assert dict(db.execute(query).fetchall()) == self.acknowledged

    def _write(self, cql, longest):
        began, number = time.monotonic(), next(self._numbers)
        statement = f"INSERT INTO {self.table} (id, v) VALUES ({number}, {number * 7})"
        for _ in attempts(90, 0.1):
            with suppress(DriverException, NoHostAvailable):
                cql.execute(statement, timeout=2)
                break
        else:
            raise AssertionError(f"Write {number} was never acknowledged")
        self.acknowledged[number] = number * 7
        longest["writes"] = max(longest["writes"], time.monotonic() - began)

    def _watcher(self, db, longest):
        query = "SELECT watermark FROM cdc_metadata.tables WHERE table_name = %s"
        last, moved_at = None, time.monotonic()

        def look():
            nonlocal last, moved_at
            longest["replication"] = max(longest["replication"], time.monotonic() - moved_at)
            if (found := db.execute(query, [self.table]).fetchone()) != last:
                last, moved_at = found, time.monotonic()

        return look

    def _postgres(self):
        return psycopg.connect(
            self.lab.info["postgres"]["dsn"], connect_timeout=30, autocommit=True
        )
