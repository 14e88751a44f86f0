"""Nodes for the real restore code to fill: made-up SSTables, and a model of ScyllaDB's disk.

A row is a block that begins with its number. A load sends each copy of it to its first replica,
where nothing is merged until a compaction is asked for, which writes before it deletes.
"""

import os
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast
from unittest.mock import patch
from uuid import uuid4

from messina.backup.cluster.leader import Leader
from messina.backup.cluster.lock import Lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.cluster.worker import Handlers, Worker
from messina.backup.repository import claims
from messina.backup.repository.catalog import (
    Catalog,
    CatalogColumn,
    CatalogTable,
    Node,
    Statement,
    TableRef,
)
from messina.backup.repository.documents import new_id, now
from messina.backup.repository.manifest import FileList, LocalSnapshot, Manifest, Share, size_of
from messina.backup.repository.repository import Repository
from messina.clients.scylla.rest import Rest
from messina.config.backup import BackupSettings, NodeSettings
from messina.model.names import TableName

VERSION = "2026.1.11"
TABLE = CatalogTable(
    ref=TableRef(keyspace="ks", table="t", id=uuid4()),
    columns={
        "id": CatalogColumn(type="int", kind="partition_key", position=0, order="none"),
        "v": CatalogColumn(type="text", kind="regular", position=-1, order="none"),
    },
)
_CREATE = "CREATE TABLE ks.t (id int PRIMARY KEY, v text);"


class MadeUpNode(Rest):
    def __init__(self, cluster: "MadeUpCluster", name: str) -> None:
        self._cluster, self.name, home = cluster, name, cluster.root / name
        self.settings = NodeSettings.model_validate(
            {f"{part}_directory": home / part for part in ("data", "staging", "state")}
            | {"min_free_space": 0}
        )
        self.settings.data_directory.mkdir(parents=True)
        self.rows: Counter[int] = Counter()
        """How many copies it has of each."""
        self.pinned = self.peak = self.writes = 0

    def used(self) -> int:
        """A file with two names counts once."""
        sizes = {}
        staged = self.settings.staging_directory.rglob("*.object")
        for path in (*staged, *self.settings.data_directory.glob("*/*/upload/*")):
            with suppress(FileNotFoundError):
                status = path.stat()
                sizes[status.st_ino] = status.st_size
        return sum(sizes.values()) + self.pinned + self.rows.total() * self._cluster.row_bytes

    def note_peak(self, more: int = 0) -> None:
        self.peak = max(self.peak, self.used() + more)
        for directory in self.settings.data_directory.glob("*/*"):
            (directory / "rows").touch()
            os.truncate(directory / "rows", self.rows.total() * self._cluster.row_bytes)

    def load_and_stream(self, table: TableName, seconds: float, *, primary_only: bool) -> None:
        cluster, handed = self._cluster, list(self.settings.data_directory.glob("*/*/upload/*"))
        for path in (path for path in handed if path.name.endswith("Data.db")):
            assert path.with_name(path.name.replace("Data.db", "TOC.txt")) in handed
            content = path.read_bytes()
            for start in range(0, len(content), cluster.row_bytes):
                row = int.from_bytes(content[start : start + 8], "big")
                for node in cluster.replicas(row)[: 1 if primary_only else None]:
                    node.rows[row] += 1
        seen = -1
        while cluster.load_seconds and seen != (seen := self.used()):  # the next download ends
            time.sleep(cluster.load_seconds)
        for node in cluster.nodes.values():
            node.note_peak()
        for path in handed:
            path.unlink()

    def _call(self, method: str, path: str, seconds: float = 0, /, **query: Any) -> None:
        assert (method, path) == ("POST", "/storage_service/keyspace_compaction/ks")
        self.note_peak(len(self.rows) * self._cluster.row_bytes)
        self.rows = Counter(self.rows.keys())
        self.note_peak()

    def repair_primary_ranges(self, table: TableName, seconds: float) -> None:
        for row in [row for row in self.rows if self._cluster.replicas(row)[0] is self]:
            for node in self._cluster.replicas(row):
                node.rows[row] = node.rows[row] or 1
        for node in self._cluster.nodes.values():
            node.note_peak()

    def host_id(self) -> str:
        return self.name

    def version(self) -> str:
        return VERSION

    def members(self) -> dict[str, str]:
        return {name: name for name in self._cluster.nodes}

    def down_addresses(self) -> list[str]:
        return []

    def tablet_keyspaces(self) -> list[str]:
        return []

    def snapshots(self) -> dict[str, set[TableName]]:
        return {}

    def write_count(self, table: TableName) -> int:
        return self.writes


class MadeUpCluster:
    def __init__(
        self, root: Path, nodes: int, replicas: int, row_bytes: int, datacenter: str = "dc1"
    ) -> None:
        self.root, self.factor, self.row_bytes = root, replicas, row_bytes
        self.datacenter = datacenter
        self.nodes = {f"n{number}": MadeUpNode(self, f"n{number}") for number in range(nodes)}
        self.disk_bytes = 1 << 50
        self.load_seconds = 0.0

    def replicas(self, row: int) -> list[MadeUpNode]:
        nodes = list(self.nodes.values())
        return [nodes[(row + step) % len(nodes)] for step in range(self.factor)]

    def rows_of(self, node: MadeUpNode, rows: int) -> list[int]:
        return [row for row in range(rows) if node in self.replicas(row)]

    def catalog(self, *tables: CatalogTable) -> Catalog:
        keyspace = "CREATE KEYSPACE ks WITH durable_writes = true;"
        return Catalog(
            statements=(
                Statement(keyspace="ks", type="keyspace", name="ks", cql=keyspace),
                Statement(keyspace="ks", type="table", name="t", cql=_CREATE),
            ),
            replication={
                "ks": {"class": "NetworkTopologyStrategy", self.datacenter: str(self.factor)}
            },
            tables={table.ref.name.dotted: table for table in tables},
            skipped=(),
            nodes={
                name: Node(address=name, datacenter=self.datacenter, rack="r", tokens=())
                for name in self.nodes
            },
            scylla_version=VERSION,
            tablet_keyspaces=(),
        )

    def create(self, table: CatalogTable) -> None:
        for node in self.nodes.values():
            (node.settings.data_directory / table.ref.directory).mkdir(parents=True)

    def publish(self, repository: Repository, rows: int, sstables: int) -> Manifest:
        """A backup of these nodes, as if they held that many rows."""
        attempt = claims.begin(repository, backup_id := new_id(), 3600)

        def store(content: bytes) -> Any:
            return repository.objects.put_bytes(content, "made-up")

        def share(node: MadeUpNode) -> Share:
            held, files = self.rows_of(node, rows), {}
            for number in range(sstables):
                blocks = (row.to_bytes(8, "big") for row in held[number::sstables])
                data = b"".join(block.ljust(self.row_bytes, b".") for block in blocks)
                files[f"me-{number}-big-Data.db"] = (store(data),)
                files[f"me-{number}-big-TOC.txt"] = (store(b"Data.db"),)
            return Share(
                files=store(FileList(tables={"ks.t": files}).encode()),
                table_bytes={"ks.t": sum(map(size_of, files.values()))},
                bytes_sent=0,
                address=node.name,
                scylla_version=VERSION,
                snapshot=LocalSnapshot(tag="tag", started_at=now(), finished_at=now()),
            )

        manifest = Manifest(
            id=backup_id,
            cluster=repository.cluster,
            status="complete",
            attempt=attempt.id,
            spread_seconds=0,
            started_at=now(),
            snapshot_ended_at=now(),
            finished_at=now(),
            catalog=store(self.catalog(TABLE).encode()),
            shares={name: share(node) for name, node in self.nodes.items()},
        )
        claims.publish(repository, attempt, manifest)
        return manifest

    @contextmanager
    def leading(self, repository: Repository, handlers: Handlers) -> Iterator[Leader]:
        def disk_usage(path: Path) -> SimpleNamespace:
            node = self.nodes[path.relative_to(self.root).parts[0]]
            return SimpleNamespace(free=self.disk_bytes - node.used())

        lock = Lock.take(repository, "restore")
        disks = SimpleNamespace(disk_usage=disk_usage)
        with lock.held(), patch("messina.recovery.table.space.shutil", disks):
            yield self.leader(lock, handlers)

    def leader(self, lock: Lock, handlers: Handlers) -> Leader:
        """Each node ends a step before the next begins it, which is the worst for their disks."""
        repository = lock.repository
        settings = cast("BackupSettings", repository.settings)
        workers = [
            Worker(n.settings, n, repository, settings, handlers) for n in self.nodes.values()
        ]

        def serve(run: RunRecord) -> None:
            for worker in workers:
                worker.serve(run)

        return Leader(lock, 600, lambda _: None, serve)
