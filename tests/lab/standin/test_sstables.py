"""Snapshot files, and loading them through upload/."""

import base64
import json
import time
import zlib

import pytest

from messina.backup.cluster.describe import read_catalog
from messina.clients.scylla.cql import Cql
from messina.config.settings import load
from messina.recovery.table import table_state

SERVICE = "/storage_service"


class Stored:
    """A table with some rows, and a snapshot of them."""

    def __init__(self, node, run, name):
        self.node, self.name = node, name
        self.keyspace, self.table = name.split(".")
        self.directory = f"/var/lib/scylla/data/{self.keyspace}/{self.table}-*"
        self.files = f"{self.directory}/snapshots/saved"
        for key in range(5):
            run(f"INSERT INTO {name} (k, v) VALUES ({key}, {key + 10})")
        node.call("POST", f"{SERVICE}/snapshots", tag="saved", kn=self.keyspace, cf=self.table)

    def stage(self, then="true"):
        self.node.shell(f"cd {self.directory}/upload; cp -p {self.files}/* .; {then}")

    def load(self, **options):
        path = f"{SERVICE}/sstables/{self.keyspace}"
        return self.node.request("POST", path, **{"cf": self.table} | options)

    def compact(self):
        """Without that option, ScyllaDB keeps a tombstone for as long as its commit log does."""
        path = f"{SERVICE}/keyspace_compaction/{self.keyspace}"
        self.node.call("POST", path, cf=self.table, consider_only_existing_data="true")

    def read(self, pattern):
        return base64.b64decode(self.node.shell(f"base64 {self.files}/{pattern}").stdout)


@pytest.fixture
def stored(node, run, make_table, vnodes):
    def make(options=""):
        return Stored(node, run, make_table(f"(k int PRIMARY KEY, v int) {options}", vnodes))

    return make


@pytest.mark.needs_release(2026, 1)
def test_a_snapshot_has_what_a_backup_tool_reads(node, run, stored):
    table = stored()
    manifest = json.loads(table.read("manifest.json"))
    [sstable] = manifest["sstables"]
    prefix = sstable["toc_name"].removesuffix("TOC.txt")
    components = {prefix + name for name in table.read("*TOC.txt").decode().split()}
    listed = node.shell(f"ls {table.files}").stdout.split()
    assert set(listed) == components | {"manifest.json", "schema.cql"}

    data = table.read("*Data.db")
    assert (zlib.crc32(data), len(data)) == (int(table.read("*Digest.crc32")), sstable["data_size"])
    tokens = [row["t"] for row in run(f"SELECT token(k) AS t FROM {table.name}")]
    assert (sstable["first_token"], sstable["last_token"]) == (min(tokens), max(tokens))
    assert (manifest["snapshot"]["name"], manifest["table"]["table_name"]) == ("saved", table.table)


@pytest.mark.parametrize(
    "mode", [{}, {"load_and_stream": "true", "primary_replica_only": "true"}], ids=str
)
def test_loading_keeps_timestamps_fills_views_and_logs_nothing(node, run, stored, mode):
    table = stored("WITH cdc = {'enabled': true}")
    view = f"{table.name}_by_v"
    run(
        f"CREATE MATERIALIZED VIEW {view} AS SELECT * FROM {table.name}"
        " WHERE k IS NOT NULL AND v IS NOT NULL PRIMARY KEY (v, k)"
    )
    queries = [
        f"SELECT k, v, WRITETIME(v) FROM {table.name}",
        f"SELECT * FROM {table.name}_scylla_cdc_log",
    ]
    before = list(map(run, queries))
    run(f"TRUNCATE {table.name}")
    assert table.load(**mode) == [200, None]  # of an empty upload/
    assert run(queries[0]) == []

    table.stage()
    assert table.load(**mode) == [200, None]
    assert list(map(run, queries)) == before
    assert sorted(row["v"] for row in run(f"SELECT v FROM {view}")) == [10, 11, 12, 13, 14]
    assert "Data.db" not in node.shell(f"ls {table.directory}/upload").stdout

    node.shell(f"cp -p {table.files}/* {table.directory.replace('-*', '_by_v-*')}/upload")
    status, error = table.load(cf=view.split(".")[1], **mode)
    assert (status, "Materialized View SSTables is not supported" in str(error)) == (500, True)


@pytest.mark.parametrize(
    "damage",
    [
        "touch stray.txt; chown scylla stray.txt",
        "rm *-Index.db",
        "chown root *",
        "printf damaged | dd of=$(ls *-Data.db) bs=1 seek=8 conv=notrunc",
    ],
)
def test_bad_files_fail_the_load(run, stored, damage):
    table = stored()
    run(f"TRUNCATE {table.name}")
    table.stage(then=damage)
    status, error = table.load()
    assert status == 500
    assert error["message"].startswith("Failed to load new sstables")
    assert run(f"SELECT * FROM {table.name}") == []


def test_a_file_without_its_toc_is_passed_over_in_silence(run, stored):
    table = stored()
    run(f"TRUNCATE {table.name}")
    table.stage(then="rm *-TOC.txt")
    assert table.load() == [200, None]
    assert run(f"SELECT * FROM {table.name}") == []


def test_no_deleted_row_comes_back_in_a_table_that_a_restore_has_emptied(lab, run, stored):
    table = stored("WITH gc_grace_seconds = 1 AND tombstone_gc = {'mode': 'timeout'}")
    with Cql(load(lab.config).scylla) as cql:
        table_state.strip(cql, read_catalog(cql).tables[table.name])
    run(f"DELETE FROM {table.name} WHERE k = 1")  # as when the tombstone's file is loaded first
    time.sleep(3)
    table.compact()
    table.stage()
    assert table.load() == [200, None]
    assert {row["k"] for row in run(f"SELECT k FROM {table.name}")} == {0, 2, 3, 4}


@pytest.mark.parametrize(("mode", "comes_back"), [("disabled", False), ("timeout", True)])
def test_tombstone_gc_decides_whether_a_deleted_row_comes_back(run, stored, mode, comes_back):
    table = stored(f"WITH gc_grace_seconds = 0 AND tombstone_gc = {{'mode': '{mode}'}}")
    run(f"DELETE FROM {table.name} WHERE k = 1")
    time.sleep(2)  # a tombstone is kept for the second in which it was written
    table.compact()
    table.stage()
    assert table.load() == [200, None]
    assert bool(run(f"SELECT * FROM {table.name} WHERE k = 1")) is comes_back
