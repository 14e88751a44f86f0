"""A keyspace for backup tests, and a model of what its ledger should hold."""

import json
import random
from decimal import Decimal
from uuid import uuid4

from cassandra.concurrent import execute_concurrent_with_args
from cassandra.policies import RetryPolicy
from tests.support.replication import replication
from tests.support.server import Server

TABLE = """CREATE TABLE {0}."Ledger" (
    account int, seq bigint, amount decimal, note text, tags set<text>,
    origin frozen<origin>, PRIMARY KEY (account, seq)
) WITH CLUSTERING ORDER BY (seq DESC) AND comment = 'money; 100% AND ID = ''safe'' too'"""
VIEW = """CREATE MATERIALIZED VIEW {0}.{1} AS SELECT note, account, seq, amount FROM {0}."Ledger"
    WHERE note IS NOT NULL AND account IS NOT NULL AND seq IS NOT NULL
    PRIMARY KEY (note, account, seq)"""
OPTIONS = {"cdc": {"enabled": "true", "ttl": "7200"}, "tombstone_gc": {"mode": "immediate"}}
# A shell script that corrupts a node's files of the ledger, given its keyspace.
SPOIL = """for file in /var/lib/scylla/data/$0/Ledger-*/*Data.db; do
    dd if=/dev/urandom of="$file" bs=1 seek=20 count=16 conv=notrunc; done"""


class _Insistent(RetryPolicy):
    """Nodes that share two cores can take longer than their write timeout."""

    def on_write_timeout(self, *_, retry_num, **__):
        return (self.RETRY if retry_num < 10 else self.RETHROW), None


class Ledger:
    """A table with a mixed-case name, a user type, CDC and a view."""

    def __init__(self, cql, *, replicas=1, tablets=True):
        self.cql = cql
        self.keyspace = f"backup_{uuid4().hex[:8]}"
        self.name = f'{self.keyspace}."Ledger"'
        self.rows = {}
        tablets = tablets and Server.of(cql).has_tablets
        cql.execute(
            f"CREATE KEYSPACE {self.keyspace} WITH replication = {replication(replicas)} "
            f"AND tablets = {{'enabled': {json.dumps(tablets)}}}"
        )
        cql.execute(f"CREATE TYPE {self.keyspace}.origin (desk text, floor int)")
        self.create_table()
        self.write(range(40))
        for option, value in OPTIONS.items():
            cql.execute(f"ALTER TABLE {self.name} WITH {option} = {value}")
        self.create_view("by_note")

    def create_table(self):
        self.cql.execute(TABLE.format(self.keyspace))

    def create_view(self, name):
        self.cql.execute(VIEW.format(self.keyspace, name))

    def write(self, accounts):
        rows = {
            (account, seq): (
                Decimal(random.randrange(10**20)).scaleb(-8),
                f"note é {seq}",
                {f"tag{account}", "all"},
                (f"desk {account}", seq),
            )
            for account in accounts
            for seq in range(10)
        }
        insert = self.cql.prepare(
            f"INSERT INTO {self.name} (account, seq, amount, note, tags, origin)"
            " VALUES (?, ?, ?, ?, ?, ?)"
        )
        insert.retry_policy = _Insistent()
        execute_concurrent_with_args(self.cql, insert, [(*k, *v) for k, v in rows.items()], 8)
        self.rows |= rows

    def delete(self, account):
        self.cql.execute(f"DELETE FROM {self.name} WHERE account = {account}")
        self.rows = {key: row for key, row in self.rows.items() if key[0] != account}

    def read(self, table=None):
        query = f"SELECT account, seq, amount, note, tags, origin FROM {table or self.name}"
        return {
            (account, seq): (amount, note, set(tags or ()), tuple(origin or ()))
            for account, seq, amount, note, tags, origin in self.cql.execute(query)
        }

    def views(self):
        query = "SELECT view_name FROM system_schema.views WHERE keyspace_name = %s"
        return {name for (name,) in self.cql.execute(query, [self.keyspace])}

    def options(self):
        query = "SELECT * FROM system_schema.tables WHERE keyspace_name = %s AND table_name = %s"
        row = self.cql.execute(query, [self.keyspace, "Ledger"]).one()
        return row.comment, {option: row.extensions.get(option) for option in OPTIONS}

    def assert_whole(self, views=("by_note",)):
        assert self.read() == self.rows
        assert self.views() == set(views)
        for view in views:
            found = self.cql.execute(
                f"SELECT account, seq, amount, note FROM {self.keyspace}.{view}"
            )
            assert sorted(map(tuple, found)) == sorted((*k, *v[:2]) for k, v in self.rows.items())

    def drop(self):
        self.cql.execute(f"DROP KEYSPACE IF EXISTS {self.keyspace}")
