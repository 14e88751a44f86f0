"""The snapshots that Messina took on this node.

Each has a record, because a tag proves nothing: the user's own job may choose the same one.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import chain, count
from pathlib import Path

from messina.backup.sstables import list_components
from messina.config.backup import NodeSettings
from messina.errors import MessinaError
from messina.repository.documents import Document, decode, now
from messina.repository.manifest import FileName, LocalSnapshot
from messina.repository.orders import TakeSnapshot
from messina.s3.directory import DirectoryStore
from messina.scylla.rest import Rest, SnapshotExistsError

_FOLDER = "snapshots"


class Ownership(Document):
    tag: FileName
    owner: str
    keyspaces: tuple[str, ...] = ()
    started_at: datetime
    finished_at: datetime | None = None


class LocalSnapshots:
    def __init__(self, node: NodeSettings, rest: Rest) -> None:
        self._node = node
        self._rest = rest
        self._records = DirectoryStore(node.state_directory)

    def ours(self) -> list[Ownership]:
        paths = sorted(Path(self._records.url(_FOLDER)).glob("[!.]*.json"))
        return [decode(Ownership, path.read_bytes(), str(path)) for path in paths]

    def take(self, order: TakeSnapshot) -> LocalSnapshot:
        """Snapshot the tables and check their files. A failure leaves no snapshot."""
        self._check_data_directory()
        for record in self.ours():
            if record.owner == order.owner:
                if record.finished_at:
                    return LocalSnapshot.model_validate(record.model_dump())
                self._clear(record)
        tags = self._free_tags(order.tag)
        while True:
            try:
                return self._take_as(next(tags), order)
            except SnapshotExistsError:
                continue  # another job took the tag a moment ago

    def expire(self, keep_seconds: float, *, dry_run: bool = False) -> list[str]:
        """Clear our snapshots that are older than `keep_seconds`, and return their tags."""
        oldest = now() - timedelta(seconds=keep_seconds)
        expired = [record for record in self.ours() if record.started_at < oldest]
        if not dry_run:
            for record in expired:
                self._clear(record)
        return [record.tag for record in expired]

    def _free_tags(self, wanted: str) -> Iterator[str]:
        used = {*self._rest.snapshots(), *(record.tag for record in self.ours())}
        tags = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
        return (tag for tag in tags if tag not in used)

    def _take_as(self, tag: str, order: TakeSnapshot) -> LocalSnapshot:
        by_keyspace = defaultdict(list)
        for table in order.tables:
            by_keyspace[table.keyspace].append(table.table)
        record = Ownership(tag=tag, owner=order.owner, started_at=now())
        try:
            for keyspace, tables in by_keyspace.items():
                # Recorded first, so that a crash cannot leave a snapshot that nobody clears.
                before = record
                record = self._save(record, keyspaces=(*record.keyspaces, keyspace))
                try:
                    self._rest.take_snapshot(tag, keyspace, tables)
                except SnapshotExistsError:
                    record = self._save(before)
                    raise
            finished_at = now()
            for table in order.tables if order.check_files else ():
                list_components(self._node.data_directory, table, tag)
        except MessinaError:
            self._clear(record)
            raise
        return LocalSnapshot.model_validate(
            self._save(record, finished_at=finished_at).model_dump()
        )

    def _save(self, record: Ownership, **changes: object) -> Ownership:
        record = record.model_copy(update=changes)
        self._records.put(f"{_FOLDER}/{record.tag}.json", record.encode())
        return record

    def _clear(self, record: Ownership) -> None:
        tagged = self._rest.snapshots().get(record.tag, set())
        if tagged and tagged <= set(record.keyspaces):
            # Naming no keyspace also reaches those that have been dropped since.
            self._rest.clear_snapshot(record.tag)
        else:
            for keyspace in record.keyspaces:
                if keyspace in tagged:
                    self._rest.clear_snapshot(record.tag, keyspace)
        self._records.delete(f"{_FOLDER}/{record.tag}.json")

    def _check_data_directory(self) -> None:
        if not (self._node.data_directory / "system").is_dir():
            raise MessinaError(
                f"{self._node.data_directory} holds no ScyllaDB data",
                "Set node.data_directory to the data_file_directories of scylla.yaml.",
            )
