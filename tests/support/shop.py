"""A made-up cluster of several tables and datacenters, backed up from the first step on."""

import json
import zlib
from uuid import uuid4

from tests.support.repositories import statement, table
from tests.support.small_cluster import Node, SmallCluster

from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.leader import Leader
from messina.backup.create import run, snapshot
from messina.backup.create.choice import AS_CONFIGURED
from messina.backup.repository.catalog import Catalog, TableRef
from messina.backup.repository.catalog import Node as Member
from messina.clients.scylla.rest import RestRefusedError
from messina.core.errors import UnavailableError

TABLES = ("shop.carts", "shop.orders", "shop.tmp_1", "logs.lines")


class ShopNode(Node):
    """As in ScyllaDB, a call for several tables snapshots those that it can, and then fails."""

    def __init__(self, shop, name):
        super().__init__(shop.root / "nodes", name)
        self.shop, self.refused = shop, set()
        self.listings = 0

    def data_file(self, name):
        return self.settings.data_directory / self.shop.refs[name].directory / "me-1-big-Data.db"

    def write(self, name):
        data = f"{name} on {self.name}".encode()
        parts = {"Data.db": data, "Digest.crc32": b"%d" % zlib.crc32(data), "Index.db": b"i"}
        (directory := self.data_file(name).parent).mkdir(parents=True)
        for kind, content in (parts | {"TOC.txt": "\n".join(parts).encode()}).items():
            (directory / f"me-1-big-{kind}").write_bytes(content)

    def take_snapshot(self, tag, keyspace, tables):
        self.shop.happen("snapshot")
        names = {f"{keyspace}.{name}" for name in tables}
        able = (names & self.shop.tables.keys()) - self.refused
        for directory in (self.data_file(name).parent for name in able):
            (taken := directory / "snapshots" / tag).mkdir(parents=True)
            for path in directory.glob("me-*"):
                (taken / path.name).hardlink_to(path)
            (taken / "manifest.json").write_text(json.dumps({"files": []}))
        if unable := names - able:
            raise RestRefusedError(f"ScyllaDB refused {min(unable)}")

    def snapshots(self):
        self.listings += 1
        return {}

    def flush(self, keyspace):
        if not any(name.startswith(f"{keyspace}.") for name in self.shop.tables):
            raise RestRefusedError(f"Can't find a keyspace {keyspace}")

    def set_balancing(self, *, enabled):
        self.shop.switched.append(enabled)
        if self.shop.has_majority:
            self.shop.is_balancing = enabled
        if self.shop.is_busy or not self.shop.has_majority:
            raise UnavailableError("The call timed out")

    def members(self):
        return {host: host for host in self.shop.nodes}

    def version(self):
        return "2026.1.11"

    def down_addresses(self):
        return []

    def tablet_keyspaces(self):
        return ["shop"]

    def close(self):
        pass


class Shop(SmallCluster):
    """A host's datacenter is its name's first letter. It is its own CQL session, too."""

    def __init__(self, root, monkeypatch, backup=None, hosts=("a1", "a2", "a3")):
        super().__init__(root, backup, hosts=())
        self.refs = {
            name: TableRef(keyspace=name.split(".")[0], table=name.split(".")[1], id=uuid4())
            for name in TABLES
        }
        self.tables = {name: table(ref=ref) for name, ref in self.refs.items()}
        self.nodes = {host: ShopNode(self, host) for host in hosts}
        factors = {"class": "NetworkTopologyStrategy"} | {host[0]: "3" for host in hosts}
        self.replication = {"shop": factors, "logs": factors}
        self.is_balancing, self.is_busy, self.has_majority = True, False, True
        self.switched, self.tablets, self.told, self.down = [], [], [], set()
        self.events = {}
        """What to do once, at `snapshot` or at the first words of what the leader tells."""
        for node in self.nodes.values():
            list(map(node.write, TABLES))
        for module in (snapshot, run):
            monkeypatch.setattr(module, "read_catalog", lambda *_, **__: self.catalog())
        monkeypatch.setattr(snapshot, "_sample", lambda *_: set())

    def happen(self, moment):
        self.events.pop(moment, lambda: None)()

    def catalog(self):
        refs = [found.ref for found in self.tables.values()]
        return Catalog(
            statements=[statement("table", ref.table, keyspace=ref.keyspace) for ref in refs],
            replication={ref.keyspace: self.replication[ref.keyspace] for ref in refs},
            tables=self.tables,
            skipped=(),
            nodes={h: Member(address=h, datacenter=h[0], rack=h, tokens=()) for h in self.nodes},
            tablet_keyspaces=("shop",),
        )

    def read_system(self, query):
        if "system.topology" in query:
            return [(self.is_balancing,)]
        if self.tablets is None:
            raise UnavailableError("ScyllaDB did not answer")
        return self.tablets

    def connection(self):
        shop = self

        class Connection(Cluster):
            def leader(self, lock, _):
                workers = [shop.worker(host) for host in shop.nodes if host not in shop.down]
                return Leader(lock, 5, shop._tell, lambda run: [w.serve(run) for w in workers])

        worker = self.worker(min(self.nodes))
        return Connection(self.settings, self.repository, self, worker)

    def back_up(self, only=AS_CONFIGURED):
        with (connection := self.connection()).leading("backup", print) as leader:
            return run.back_up(connection, leader, only)

    def newest(self):
        return self.repository.manifest(self.repository.backup_ids()[0])

    def _tell(self, text):
        self.told.append(text)
        self.happen(text.split()[0])
