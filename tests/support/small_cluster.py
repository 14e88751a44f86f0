"""Nodes that are only directories of made-up SSTables, backed up by the real leader and workers.

They stand for a cluster where a test needs hundreds of backups. tests/lab/backup has real ones.
"""

import io
import json
import shutil
import tarfile
import zlib
from collections import defaultdict
from dataclasses import replace

from tests.support.repositories import catalog, table

from messina.backup.cluster.leader import Leader
from messina.backup.cluster.lock import Lock, read_lock
from messina.backup.cluster.run_record import RUN_KEY
from messina.backup.cluster.worker import Worker
from messina.backup.create.orders import TakeSnapshot
from messina.backup.create.share import HANDLERS
from messina.backup.create.upload import upload_draft
from messina.backup.repository.documents import id_at, new_unique_id, now
from messina.backup.repository.drafts import Draft
from messina.backup.repository.manifest import FileList, Instant, LocalSnapshot
from messina.backup.repository.repository import Repository
from messina.backup.retention.prune import prune
from messina.config.backup import NodeSettings
from messina.config.settings import Settings
from messina.model.names import TableName
from messina.recovery.table.downloads import Downloads

TABLE = table()
KEEP_ONE = {"keep_all": 0, "keep_daily": 0, "keep_weekly": 0, "keep_monthly": 0, "keep_at_least": 1}


class Node:
    """One table's directory, and the calls that ScyllaDB's REST API has for its snapshots."""

    def __init__(self, root, name):
        self.name = name
        self.settings = NodeSettings(
            data_directory=root / name / "data",
            state_directory=root / name / "state",
            staging_directory=root / name / "staging",
            metrics_file=root / name / "backup.prom",
            min_free_space=0,
        )
        self.directory = self.settings.data_directory / TABLE.ref.directory
        self.directory.mkdir(parents=True)
        (self.settings.data_directory / "system").mkdir()

    def hold(self, *sstables, **components):
        """Have these Data.db contents, named by position. A file that is the same is left alone."""
        wanted = {}
        for number, data in enumerate(sstables):
            parts = {"Data.db": data, "Digest.crc32": b"%d" % zlib.crc32(data)}
            parts |= {f"{name}.db": content for name, content in components.items()}
            parts["TOC.txt"] = "\n".join([*parts, "TOC.txt"]).encode()
            wanted |= {f"me-{number}-big-{name}": content for name, content in parts.items()}
        for name, content in self.files().items():
            if wanted.get(name) != content:
                (self.directory / name).unlink()
        for name in wanted.keys() - self.files().keys():
            (self.directory / name).write_bytes(wanted[name])

    def files(self):
        return {path.name: path.read_bytes() for path in self.directory.glob("me-*")}

    def host_id(self):
        return self.name

    def snapshots(self):
        found = defaultdict(set)
        for path in self.directory.parent.glob("*/snapshots/*"):
            found[path.name].add(TableName(TABLE.ref.keyspace, path.parts[-3].partition("-")[0]))
        return dict(found)

    def take_snapshot(self, tag, *_):
        (snapshot := self.directory / "snapshots" / tag).mkdir(parents=True)
        for name in self.files():
            (snapshot / name).hardlink_to(self.directory / name)
        (snapshot / "manifest.json").write_text(json.dumps({"files": []}))

    def clear_snapshot(self, tag, _keyspace="", table="*"):
        for snapshot in self.directory.parent.glob(f"{table}-*/snapshots/{tag}"):
            shutil.rmtree(snapshot)


class SmallCluster:
    def __init__(self, root, backup=None, *, hosts=("a",), name="prod", copy=None):
        (root / "store").mkdir(parents=True, exist_ok=True)
        backup = {"repository": str(root / "store"), **KEEP_ONE, **(backup or {})}
        self.given = backup
        self.settings = Settings(cluster_name=name, backup=backup, backup_copy=copy)
        self.repository = Repository.open(self.settings)
        self.root = root / name
        self.nodes = {host: Node(self.root, host) for host in hosts}
        self.held = {}
        """By backup id, then host: the files that the node had."""

    def worker(self, host, repository=None):
        node = self.nodes[host]
        repository = repository or self.repository
        return Worker(node.settings, node, repository, self.settings.backup, HANDLERS)

    def back_up(self, store=None, *, at=None, down=(), factor=1):
        repository = self._through(store)
        workers = [self.worker(host, repository) for host in self.nodes if host not in down]
        lock = Lock.take(repository, "backup")
        backup_id = id_at(at) if at else new_unique_id()
        self.held[backup_id] = {w.rest.name: w.rest.files() for w in workers}
        with lock.held():
            leader = Leader(lock, 60, print, lambda run: [w.serve(run) for w in workers])
            order = TakeSnapshot(owner=backup_id, tag="snapshot", tables=(TABLE.ref,))
            taken = leader.ask(dict.fromkeys(self.held[backup_id], order)).from_all()
            draft = Draft(
                id=backup_id,
                instant=Instant(started_at=at or now(), snapshot_ended_at=at or now()),
                catalog=catalog(TABLE, hosts=self.nodes, factor=factor),
                snapshots={host: LocalSnapshot(**found) for host, found in taken.items()},
                scylla_versions=dict.fromkeys(taken, "2026.1"),
                missing={host: f"Node {host} is down" for host in down},
            )
            return upload_draft(leader, draft)

    def prune(self, store=None):
        """Without the cluster's lock, as a prune that has lost it and does not know yet."""
        return prune(self._through(store), self.settings.backup, lambda: None)

    def free_the_lock(self):
        """What the passing of its lease does."""
        if record := read_lock(self.repository).record:
            self.repository.write(RUN_KEY, record.model_copy(update={"deadline": now()}))

    def restore(self, backup_id, repository=None):
        repository = repository or self.repository
        staging, restored = Downloads(next(iter(self.nodes.values())).settings), {}
        for host, share in repository.manifest(backup_id).shares.items():
            files = repository.objects.read_document(FileList, share.files).tables["ks.t"]
            staging.fill(set(files.values()), repository.objects, lambda: None, threads=1)
            restored[host] = unbundled({n: staging.path(p).read_bytes() for n, p in files.items()})
            staging.discard()
        return restored

    def assert_all_restore(self, repository=None):
        ids = (repository or self.repository).backup_ids()
        assert ids
        for backup_id in ids:
            assert self.restore(backup_id, repository) == self.held[backup_id]

    def assert_no_orphans(self, repository=None):
        """This reads the format as docs/backup-format.md describes it."""
        store, named = (repository or self.repository).store, set()

        def name(blob):
            named.add(key := f"objects/{blob['hash'][:2]}/{blob['hash']}.{blob['origin']}")
            return key

        for key in keys(store, "backups"):
            if "abandoned" not in (manifest := json.loads(store.get(key).body)):
                name(manifest["catalog"])
                for share in manifest["shares"].values():
                    files = json.loads(store.get(name(share["files"])).body)["tables"]["ks.t"]
                    for pieces in files.values():
                        list(map(name, pieces))
        assert set(keys(store, "objects")) == named
        assert keys(store, "announcements") + keys(store, "marks") + keys(store, "reports") == []

    def _through(self, store):
        return replace(self.repository, store=store) if store else self.repository


def unbundled(files):
    """The contents of SSTables' components, by name, from those of the files in a list."""
    found = {name: content for name, content in files.items() if not name.endswith("Small.tar")}
    for name in files.keys() - found.keys():
        with tarfile.open(fileobj=io.BytesIO(files[name])) as bundle:
            found |= {member.name: bundle.extractfile(member).read() for member in bundle}
    return found


def keys(store, folder):
    return [entry.key for entry in store.entries(folder)]
