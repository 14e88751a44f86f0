"""The record of each restore, written before it changes anything."""

import shlex
from collections.abc import Sequence
from datetime import datetime

from pydantic import Field

from messina.backup.repository.catalog import Definition, Statement, TableRef
from messina.backup.repository.documents import Document, Part, id_at
from messina.backup.repository.manifest import Blob
from messina.backup.repository.objects import Objects
from messina.backup.repository.repository import Repository
from messina.core.errors import DataError
from messina.model.names import TableName

SAFETY_PREFIX = "before_restore_"
FOLDER = "restores"
_DISCARDED = "discarded"


class PutBack(Part):
    """What a restore takes off the table while it loads, and owes it afterwards."""

    cdc: dict[str, str] | None = None
    tombstone_gc: dict[str, str]
    rate_limit: dict[str, str] | None = None
    derived: tuple[Statement, ...] = ()
    """The views and indexes that the live table had."""
    optional: tuple[Statement, ...] = ()
    """The views, indexes and grants that only the backup has, and that may no longer fit."""


class Loading(Part):
    """The emptied table, as the load found it. A rerun that finds the same goes on loading."""

    id: str
    table: TableRef
    truncations: tuple[int, ...]
    writes: dict[str, int]
    """Each node's count, by host id."""


class RestoreRecord(Document):
    id: str
    backup: str
    source: str
    target: str
    until: str | None = None
    """As the operator gave it. The first release did not keep it."""
    arguments: tuple[str, ...] = ()
    """Those of `messina restore` that do the same again, for all the tables that it was for."""
    reached: datetime
    """The table goes back to this time: its writes from then until `resumed_at` are undone."""
    started_at: datetime
    resumed_at: datetime | None = None
    """When the table had its rows, just before it got CDC back."""
    finished_at: datetime | None = None
    """None while it runs, and after it was interrupted."""
    abandoned: bool = False
    """The operator ended it, having dealt with the table. No earlier backup leads past that."""
    put_back: PutBack
    undone_truncations: tuple[int, ...] = ()
    """Its own, and those before `reached` that it did not repeat. No later restore does."""
    discarded: tuple[Blob, ...] = ()
    """The undone writes, among `discarded_objects`."""
    discarded_writes: int = 0
    safety_snapshots: dict[str, str] = Field(default_factory=dict)
    """Tags by node address."""
    retry_snapshots: dict[str, str] = Field(default_factory=dict)
    """The same for the latest attempt, if there was more than one."""
    replaced: Definition | None = None
    """The table that `safety_snapshots` hold."""
    without_columns: tuple[str, ...] = ()
    loading: Loading | None = None

    @property
    def knows_what_it_replaced(self) -> bool:
        """The first release did not note the definition of the table in its snapshots."""
        return self.replaced is not None or not self.safety_snapshots

    @property
    def safety_id(self) -> str:
        """Names the safety snapshot in the place of a backup."""
        return f"{SAFETY_PREFIX}{self.id}"

    def completing_command(self, cluster: str) -> str:
        source, target = _spelt(self.source), _spelt(self.target)
        names = source, *(("--into", target) if target != source else ())
        point = "--backup", self.backup, "--until", self.until or self.reached.isoformat()
        return _command(self.arguments or (*names, *point), cluster)

    def reverting_command(self, cluster: str) -> str:
        point = "--backup", self.safety_id, "--until", "backup"
        return _command((_spelt(self.target), *point), cluster)

    def undone(self) -> dict[str, str | None]:
        until = self.resumed_at.isoformat() if self.resumed_at else None
        return {"from": self.reached.isoformat(), "until": until}

    def was_running_at(self, moment: datetime) -> bool:
        return self.started_at <= moment and (self.finished_at is None or moment < self.finished_at)


def _command(arguments: Sequence[str], cluster: str) -> str:
    return shlex.join(["messina", "restore", *arguments, "--confirm", cluster])


def _spelt(dotted: str) -> str:
    return str(TableName(*dotted.split(".")))


def save(repository: Repository, record: RestoreRecord) -> None:
    repository.write(f"{FOLDER}/{record.target}/{record.id}.json", record)


def read_all(repository: Repository) -> list[RestoreRecord]:
    return list(repository.read_folder(RestoreRecord, FOLDER).values())


def unfinished(repository: Repository) -> list[RestoreRecord]:
    """Each table's last restore, if that is running or was interrupted. See also `damaged`."""
    found = repository.read_each(RestoreRecord, FOLDER)
    last = {key.split("/")[1]: found[key] for key in sorted(found)}
    return [r for r in last.values() if isinstance(r, RestoreRecord) and r.finished_at is None]


def damaged(repository: Repository) -> list[DataError]:
    """Why each record that cannot be read cannot."""
    found = repository.read_each(RestoreRecord, FOLDER).values()
    return [error for error in found if isinstance(error, DataError)]


def into(repository: Repository, target: str) -> list[RestoreRecord]:
    """The restores into `keyspace.table`, oldest first."""
    found = repository.read_folder(RestoreRecord, f"{FOLDER}/{target}")
    return [found[key] for key in sorted(found)]


def discarded_objects(repository: Repository, target: str, restore_id: str) -> Objects:
    return Objects(repository.store, repository.keyring, f"{_DISCARDED}/{target}/{restore_id}")


def expire_discarded(repository: Repository, before: datetime) -> None:
    for target in repository.store.folders(_DISCARDED):
        for restore_id in repository.store.folders(f"{_DISCARDED}/{target}"):
            if restore_id < id_at(before):
                repository.delete_folder(f"{_DISCARDED}/{target}/{restore_id}")
