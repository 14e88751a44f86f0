"""The whole of `restore`, on made-up nodes and a schema that takes only its own statements."""

import os
import re
from contextlib import contextmanager, nullcontext
from types import SimpleNamespace
from uuid import uuid4

import pytest
from benchmarks.restore.made_up import TABLE, MadeUpCluster

from messina.backup.repository.catalog import Statement, TableRef
from messina.backup.repository.repository import Repository
from messina.config.settings import Settings
from messina.recovery import drill_elsewhere, restore
from messina.recovery.connection import handlers
from messina.recovery.table import preparation, procedure, resuming, scratch, space, table_state
from messina.recovery.table.request import Request


class Site:
    ROWS, SSTABLES, ROW_BYTES = 240, 40, 4096

    def __init__(self, root, name, nodes, replicas, datacenter, **sections):
        (root / "store").mkdir(parents=True)
        backup = {"repository": str(root / "store"), **sections.pop("backup", {})}
        self.settings = Settings(cluster_name=name, backup=backup, **sections)
        self.repository = Repository.open(self.settings)
        self.cluster = MadeUpCluster(root / "nodes", nodes, replicas, self.ROW_BYTES, datacenter)
        self.nodes = list(self.cluster.nodes.values())
        self.share = self.ROWS * self.ROW_BYTES * replicas // nodes
        self.table, self.text, self.truncated_at = None, "", 0
        self.has_keyspace = True
        self.statements, self.erased = [], []

    def back_up(self):
        return self.cluster.publish(self.repository, self.ROWS, self.SSTABLES)

    def fill(self):
        self.execute("CREATE TABLE ks.t (id int PRIMARY KEY, v text)")
        for node in self.nodes:
            node.rows.update(self.cluster.rows_of(node, self.ROWS))
        self.statements.clear()

    def is_whole(self):
        return all(sorted(n.rows) == self.cluster.rows_of(n, self.ROWS) for n in self.nodes)

    def catalog(self):
        found = self.cluster.catalog(*filter(None, [self.table]))
        own = Statement(keyspace="ks", type="table", name="t", cql=self.text)
        replication = found.replication if self.has_keyspace else {}
        return found.model_copy(update={"statements": (own,), "replication": replication})

    def execute(self, statement, values=(), **_):
        self.statements.append(text := statement.replace('"', ""))
        change = {}
        if text.startswith("CREATE KEYSPACE"):
            self.has_keyspace = True
        elif text.startswith("CREATE TABLE"):
            keyspace, table = text.split()[2].split(".")
            ref = TableRef(keyspace=keyspace, table=table, id=uuid4())
            self.table, self.text = TABLE.model_copy(update={"ref": ref}), f"{text};"
            self.cluster.create(self.table)
        elif text.startswith(("TRUNCATE", "DROP TABLE")):
            self.truncated_at += 1
            for node in self.nodes:  # as ScyllaDB's own snapshot does
                node.pinned += node.rows.total() * self.ROW_BYTES
                node.rows.clear()
        elif text.startswith("DROP KEYSPACE IF EXISTS messina_scratch"):
            self.table = None
        elif "tombstone_gc" in text:
            change = {"tombstone_gc": values[0]}
        elif altered := re.match(r"ALTER TABLE ks.t (DROP|ADD) v ", text):
            kept = {"id": TABLE.columns["id"]}
            change = {"columns": kept if altered[1] == "DROP" else TABLE.columns}
            self.text += f"{text};"
        else:
            assert text.startswith("SELECT"), text
        self.table = self.table and self.table.model_copy(update=change)
        return [1]

    def restore(self, **asked):
        usual = {"until": "backup", "confirm": self.settings.cluster_name}
        return restore.restore(self.settings, Request.parse("ks.t", **usual | asked))


@pytest.fixture
def make_site(tmp_path, monkeypatch):
    sites = {}

    def make(name="prod", nodes=3, replicas=3, datacenter="dc1", **sections):
        sites[name] = Site(tmp_path / name, name, nodes, replicas, datacenter, **sections)
        return sites[name]

    @contextmanager
    def connect(settings):
        site = sites[settings.cluster_name]
        yield SimpleNamespace(
            settings=settings,
            repository=site.repository,
            cql=site,
            leader=lambda lock, _: site.cluster.leader(lock, handlers(settings)),
            leading=lambda *_, **__: site.cluster.leading(site.repository, handlers(settings)),
        )

    def ask_nodes(site, _):
        return {"any": SimpleNamespace(truncated_at={site.table.ref.id: site.truncated_at})}

    for module, name, value in [
        (restore, "connect", connect),
        (restore, "read_catalog", Site.catalog),
        (restore, "await_events", lambda *_: None),
        (restore, "back_up", lambda cluster, _: cluster.cql.back_up()),
        (procedure, "read_catalog", Site.catalog),
        (procedure.Procedure, "_take_safety_snapshot", lambda *_: None),
        (procedure.automatic_snapshots, "adopted", lambda *_: nullcontext()),
        (procedure.erasure, "apply", lambda site, _, found: site.erased.append(len(found))),
        (table_state, "view_names", lambda *_: ()),
        (resuming, "ask_nodes", ask_nodes),
        (preparation, "_SHORTEST_WATCH_SECONDS", 0),
        (os, "fsync", lambda _: None),
        (drill_elsewhere, "connect", connect),
        (scratch, "read_catalog", Site.catalog),
        (space, "_SMALLEST_BATCH", 1),
    ]:
        monkeypatch.setattr(module, name, value)
    return make
