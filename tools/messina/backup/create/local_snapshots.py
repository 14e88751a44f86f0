"""The snapshots that Messina took on this node, or that its restores made ScyllaDB take.

Each has a record, because a tag proves nothing: the user's own job may choose the same one.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain, count
from uuid import UUID

from pydantic import Field

from messina.backup.cluster.node_state import NodeState
from messina.backup.create.orders import Taken, TakeSnapshot
from messina.backup.create.sstables import snapshot_stamp
from messina.backup.repository.catalog import TableRef
from messina.backup.repository.documents import Document, now
from messina.backup.repository.manifest import FileName
from messina.clients.scylla.rest import (
    SNAPSHOT_SECONDS,
    Rest,
    RestRefusedError,
    SnapshotExistsError,
)
from messina.config.backup import NodeSettings
from messina.core.errors import MessinaError
from messina.model.names import TableName

_FOLDER = "snapshots"
_WATCHES = "watches"
_WATCH_SECONDS = 1800
# A drop's, or a TRUNCATE's, which ends with the table's name. The number is in milliseconds.
_AUTOMATIC_TAG = re.compile(r"pre-drop-(\d{13})|(\d{13})-\w+")


class OwnedSnapshot(Document):
    tag: FileName
    owner: str
    """The backup or restore that it is for."""
    tables: tuple[TableRef, ...] = ()
    views: tuple[TableName, ...] = ()
    started_at: datetime
    finished_at: datetime | None = None
    stamps: dict[str, int] = Field(default_factory=dict)
    """By table directory. They tell it from a snapshot that took its tag after it was cleared."""
    failed: dict[str, str] = Field(default_factory=dict)
    """Why each of some tables is not in it."""
    was_published: bool = False


class SnapshotWatch(Document):
    """Kept while a run truncates or drops these tables and views."""

    tables: tuple[str, ...]
    earlier_tags: tuple[str, ...]
    started_at: datetime


class LocalSnapshots:
    def __init__(self, node: NodeSettings, rest: Rest) -> None:
        self._node = node
        self._rest = rest
        self._state = NodeState(node.state_directory)

    def ours(self) -> list[OwnedSnapshot]:
        """Oldest first."""
        return sorted(self._state.read_folder(OwnedSnapshot, _FOLDER), key=lambda r: r.started_at)

    def take(self, order: TakeSnapshot) -> Taken:
        """Writers may be paused meanwhile, so it reads no file. A failure leaves no snapshot."""
        for record in self.ours():
            if record.owner == order.owner:
                if record.finished_at:
                    return Taken.model_validate(record.model_dump())
                self.clear(record)
        tags = self._free_tags(order.tag)
        while True:
            try:
                return self._take_as(next(tags), order)
            except SnapshotExistsError:
                continue  # another job took the tag a moment ago

    def watch(self, subject: str, tables: Collection[str]) -> None:
        """First adopts what a run that was cut short caused."""
        self.adopt(subject)
        watch = SnapshotWatch(
            tables=tuple(tables), earlier_tags=(*self._rest.snapshots(),), started_at=now()
        )
        self._state.write(f"{_WATCHES}/{subject}.json", watch)

    def adopt(self, subject: str) -> None:
        """Own the snapshots that ScyllaDB took by itself of the watched tables."""
        if not (watch := self._state.read(SnapshotWatch, f"{_WATCHES}/{subject}.json")):
            return
        for tag, names in self._rest.snapshots().items():
            if tag in watch.earlier_tags or not (automatic := _AUTOMATIC_TAG.fullmatch(tag)):
                continue
            # The run's statements are over by then, even if the run died and left its watch.
            taken_at = int(automatic[1] or automatic[2]) / 1000
            is_timely = taken_at < watch.started_at.timestamp() + _WATCH_SECONDS
            if is_timely and {name.dotted for name in names} <= set(watch.tables):
                tables = tuple(table for name in names for table in self._holders(name, tag))
                record = OwnedSnapshot(
                    tag=tag, owner=subject, tables=tables, started_at=watch.started_at
                )
                self._save(record, finished_at=now(), stamps=self._stamps(record))
        self._state.delete(f"{_WATCHES}/{subject}.json")

    def require(
        self, owner: str, tag: str, tables: Collection[TableRef] = ()
    ) -> dict[str, MessinaError]:
        """Raise unless the snapshot under that tag is still the one that was taken for `owner`.

        If only some of it is, return the error for those of the tables that are not.
        """
        gone = MessinaError(
            f"The snapshot {tag} has been cleared or replaced", "Take a new backup."
        )
        for record in self.ours():
            if (record.owner, record.tag) == (owner, tag) and record.finished_at:
                same = dict(record.stamps.items() & self._stamps(record).items())
                if same or not record.stamps:
                    return {t.name.dotted: gone for t in tables if t.directory not in same}
        raise gone

    def expire(self, keep_seconds: float, *, dry_run: bool = False) -> list[str]:
        """Clear our snapshots that are older than `keep_seconds`, and return their tags."""
        oldest = now() - timedelta(seconds=keep_seconds)
        expired = [record for record in self.ours() if record.started_at < oldest]
        if not dry_run:
            for record in expired:
                self.clear(record)
        return [record.tag for record in expired]

    def clear(self, record: OwnedSnapshot) -> None:
        tagged = self._rest.snapshots().get(record.tag, set())
        asked = {*(table.name for table in record.tables), *record.views}
        ours = {name for name in tagged & asked if not self._is_foreign(record, name)}
        if tagged and tagged == ours:
            self._rest.clear_snapshot(record.tag)  # which also reaches dropped keyspaces
        else:
            for name in sorted(ours):
                self._rest.clear_snapshot(record.tag, name.keyspace, name.table)
        self._state.delete(f"{_FOLDER}/{record.tag}.json")

    def note_published(self, backup_ids: Callable[[], Collection[str]]) -> None:
        unknown = [r for r in self.ours() if r.finished_at and not r.was_published]
        published = backup_ids() if unknown else ()
        for record in unknown:
            if record.owner in published:
                self._save(record, was_published=True)

    def _is_foreign(self, record: OwnedSnapshot, name: TableName) -> bool:
        """Whether a table of that name has a snapshot of someone else's under this tag."""
        began = record.started_at.timestamp()
        # A process that died has noted neither its end nor the stamps.
        ended = record.finished_at.timestamp() if record.finished_at else began + SNAPSHOT_SECONDS
        for table, stamp in self._holders(name, record.tag).items():
            if table.directory in record.stamps:
                is_ours = stamp == record.stamps[table.directory]
            else:
                is_ours = began - 1 <= stamp / 1e9 <= ended
            if not is_ours:
                return True
        return False

    def _holders(self, name: TableName, tag: str) -> dict[TableRef, int]:
        """The tables of that name, dropped ones too, with the stamp of their snapshot."""
        found = {}
        for directory in (self._node.data_directory / name.keyspace).glob(f"{name.table}-*"):
            if (stamp := snapshot_stamp(directory, tag)) is not None:
                table_id = UUID(directory.name.rpartition("-")[2])
                found[TableRef(keyspace=name.keyspace, table=name.table, id=table_id)] = stamp
        return found

    def _stamps(self, record: OwnedSnapshot) -> dict[str, int]:
        data = self._node.data_directory
        found = {t.directory: snapshot_stamp(data / t.directory, record.tag) for t in record.tables}
        return {directory: stamp for directory, stamp in found.items() if stamp is not None}

    def _free_tags(self, wanted: str) -> Iterator[str]:
        """From the directories, since ScyllaDB lists its snapshots by a stat of each file."""
        on_disk = self._node.data_directory.glob("*/*/snapshots/*")
        used = {*(path.name for path in on_disk), *(record.tag for record in self.ours())}
        tags = chain([wanted], (f"{wanted}_{number}" for number in count(2)))
        return (tag for tag in tags if tag not in used)

    def _take_as(self, tag: str, order: TakeSnapshot) -> Taken:
        by_keyspace = defaultdict(list)
        for table in order.tables:
            by_keyspace[table.keyspace].append(table)
        record = OwnedSnapshot(tag=tag, owner=order.owner, started_at=now())
        failures: dict[str, MessinaError] = {}
        try:
            for keyspace, tables in by_keyspace.items():
                # Recorded first, so that a crash cannot leave a snapshot that nobody clears.
                before = record
                views = (*record.views, *(v for v in order.views if v.keyspace == keyspace))
                record = self._save(record, tables=(*record.tables, *tables), views=views)
                try:
                    failures |= self._take_of_keyspace(tag, tables)
                except SnapshotExistsError:
                    record = self._save(before)
                    raise
            finished_at, stamps = now(), self._stamps(record)
            for table in order.tables if order.check_files else ():
                if table.directory not in stamps:
                    failures.setdefault(table.name.dotted, self._not_found(table, tag))
            if failures and len(failures) == len(order.tables):
                raise next(iter(failures.values()))
            failed = {name: error.cause for name, error in failures.items()}
            record = self._save(record, finished_at=finished_at, stamps=stamps, failed=failed)
        except MessinaError:
            with suppress(MessinaError):  # then retention clears it
                self.clear(record)
            raise
        return Taken.model_validate(record.model_dump())

    def _take_of_keyspace(self, tag: str, tables: list[TableRef]) -> dict[str, MessinaError]:
        """Return why each of some tables failed. One makes ScyllaDB refuse a call for them all."""
        try:
            self._rest.take_snapshot(tag, tables[0].keyspace, [table.table for table in tables])
        except SnapshotExistsError:
            raise
        except RestRefusedError as error:
            if len(tables) == 1:
                return {tables[0].name.dotted: error}
        else:
            return {}
        failures: dict[str, MessinaError] = {}
        for table in tables:
            # The call that failed may have completed some.
            if snapshot_stamp(self._node.data_directory / table.directory, tag) is None:
                try:
                    self._rest.take_snapshot(tag, table.keyspace, [table.table])
                except RestRefusedError as error:
                    failures[table.name.dotted] = error
        return failures

    def _not_found(self, table: TableRef, tag: str) -> MessinaError:
        directory = self._node.data_directory / table.directory / "snapshots" / tag
        why = ""
        try:
            (directory / "manifest.json").stat()
        except OSError as error:
            why = f": {error.strerror}"
        return MessinaError(
            f"Cannot read the snapshot of {table.name} in {directory}{why}",
            "Check that node.data_directory is ScyllaDB's, and run as root.",
        )

    def _save(self, record: OwnedSnapshot, **changes: object) -> OwnedSnapshot:
        record = record.model_copy(update=changes)
        self._state.write(f"{_FOLDER}/{record.tag}.json", record)
        return record
