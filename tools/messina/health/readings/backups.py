"""What the repository holds, and what can be restored from it."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.lock import read_lock
from messina.backup.create.run import failed_backup
from messina.backup.listing import overview
from messina.backup.repository import drills, verifications
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.repository import Repository
from messina.backup.unfinished import UnfinishedRestore, unfinished_restores
from messina.clients.scylla.cql import Cql
from messina.config.services import ScyllaSettings
from messina.config.settings import Settings
from messina.model.names import TableName
from messina.model.verification import Verification


@dataclass(frozen=True)
class Backups:
    newest: dict[str, Any] | None
    """As `messina backup list` gives it."""
    newest_complete: dict[str, Any] | None
    drill: dict[str, Any] | None
    restorable_spans: dict[str, list[dict[str, str]]]
    held: list[str]
    """The tables that some backup can bring back."""
    archived_until: dict[str, datetime | None]
    running: str | None
    failure: str | None
    """Of the latest run, if that was a backup."""
    problems: list[str]
    verification: Verification | None = None
    """The latest that read every byte."""


def read(settings: Settings) -> Backups:
    repository = Repository.open(settings)
    archived = [table.name for table in settings.tables if table.is_archived]
    if not repository.keyring.exists:  # reading a document would set it up
        repository.backup_ids()
        return Backups(None, None, None, {}, [], dict.fromkeys(map(str, archived)), None, None, [])
    listed, drill = overview(repository), drills.latest(repository)
    seen = read_lock(repository)
    run, last = seen.live, seen.record
    return Backups(
        newest=next(iter(listed["backups"]), None),
        newest_complete=next((b for b in listed["backups"] if b["status"] == "complete"), None),
        drill=drill.model_dump(include={"started_at", "verdict"}) if drill else None,
        restorable_spans={str(n): listed["restorable_spans"].get(n.dotted, []) for n in archived},
        held=listed["held"],
        archived_until={
            str(name): EventIndex.read(repository, name.dotted, or_empty=True).archived_until
            for name in archived
        },
        running=str(run) if run else None,
        failure=(last.error or "It died") if last and failed_backup(last) else None,
        problems=listed["problems"],
        verification=verifications.latest(repository, "backup"),
    )


def ask_store(settings: Settings) -> None:
    """For a repository that is to have no backups."""
    Repository.open(settings).backup_ids()


def read_unfinished(settings: Settings) -> list[UnfinishedRestore]:
    return unfinished_restores(Repository.open(settings))


def read_source_tables(scylla: ScyllaSettings) -> list[TableName]:
    """Those that a backup taken now would hold."""
    with Cql(scylla) as cql:
        catalog = read_catalog(cql, needs_roles=False).without_scratch()
    return [table.ref.name for table in catalog.tables.values()]


def time_of(backup: dict[str, Any]) -> datetime:
    return datetime.fromisoformat(backup["started_at"].replace("Z", "+00:00"))
