"""Which backup to restore from."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from messina.backup import timeline
from messina.backup.repository.documents import spell_time
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord
from messina.core.errors import MessinaError
from messina.model import clock
from messina.model.names import TableName
from messina.recovery.table.request import Request

_NAME_ONE = "Name a backup with recovery_backup (--backup); `messina backup list` shows them."
AUDIT_LOG = TableName("audit", "audit_log")  # a new cluster writes to its own


def choose_backup(
    repository: Repository, request: Request, restores: Sequence[RestoreRecord]
) -> tuple[Repository, Manifest]:
    """The backup that was named, or else the newest that leads to the point, and its place."""
    if request.backup is not None:
        place = repository.holding(request.backup)
        return place, _named(place.manifest(request.backup), request)
    point = request.until if isinstance(request.until, datetime) else None
    lineage = timeline.lineage(restores, clock.from_datetime(point) if point else clock.now())
    newest = None
    for manifest in _candidates(repository, request):
        newest = newest or manifest
        # Its datacenters may hold fewer replicas than those of the nightly backup.
        is_one_off = manifest.status == "partial" and manifest.left_out_datacenters
        if is_one_off or not manifest.can_restore(request.source.dotted):
            continue
        if restores and restores[-1].was_running_at(manifest.started_at):
            _require_a_rerun(repository, manifest, request, restores[-1])
        elif timeline.after_backup(manifest, lineage):
            return repository, manifest
    assert newest
    raise MessinaError(f"No complete backup holds {request.source}", _tables_hint(newest, request))


class TablesAskedFor(NamedTuple):
    held: list[TableName]
    lacking: dict[str, str]
    """Why each of the others cannot be restored."""
    left_out: list[TableName]
    """Those that the settings keep out of every backup, so that nobody expects them back."""


def tables_asked_for(repository: Repository, request: Request) -> TablesAskedFor:
    """Those of the keyspace, or of the cluster, as the newest backup that has any knew them."""

    def in_scope(names: Iterable[str]) -> list[TableName]:
        tables = (TableName(*name.split(".")) for name in sorted(names))
        if request.is_cluster:
            return [name for name in tables if name != AUDIT_LOG]
        return [name for name in tables if name.keyspace == keyspace]

    def asked(names: Iterable[str]) -> list[TableName]:
        return [name for name in in_scope(names) if request.excluded.chooses(name.dotted)]

    keyspace, named = request.source.keyspace, request.backup
    if named is None:
        backups = _candidates(repository, request)
    else:
        backups = iter([repository.holding(named).manifest(named)])
    for newest in backups:
        if not (tables := in_scope(newest.cluster_tables())):
            continue
        # A misspelt exclusion would overwrite the table that it was meant to spare.
        tables = request.excluded.select(tables, f"table of backup {newest.id}")
        unserved = {name for name in tables if not newest.can_restore(name.dotted)}
        while unserved and (older := next(backups, None)):
            unserved = {name for name in unserved if not older.can_restore(name.dotted)}
        lacking = {
            str(name): f"Backup {newest.id}: {newest.why_lacking(name.dotted)}"
            for name in tables
            if name in unserved
        }
        if not (held := [name for name in tables if name not in unserved]):
            raise MessinaError(
                f"No such backup can restore {', '.join(lacking)}. {next(iter(lacking.values()))}",
                "`messina backup list --json` shows the tables of each backup.",
            )
        return TablesAskedFor(held, lacking, asked({*newest.left_out} - newest.cluster_tables()))
    raise MessinaError(
        f"No such backup holds a table of {'any keyspace' if request.is_cluster else keyspace}",
        "`messina backup list --json` shows the tables of each backup.",
    )


def refuse_empty(repository: Repository, manifest: Manifest, request: Request) -> None:
    """The nightly job also backs up a table that was emptied."""
    table = request.source.dotted
    if request.backup or isinstance(request.until, datetime) or manifest.table_bytes()[table]:
        return
    older = (found for found in _candidates(repository, request) if found.id < manifest.id)
    if with_rows := next((found for found in older if found.table_bytes().get(table)), None):
        raise MessinaError(
            f"{request.source} is empty in the newest backup, {manifest.id}, and was not in"
            f" {with_rows.id}",
            "Give a time before it was emptied, or name either backup with recovery_backup"
            " (--backup).",
        )


def _candidates(repository: Repository, request: Request) -> Iterator[Manifest]:
    """Newest first, and one at least."""
    oldest = None
    for backup_id in repository.backup_ids():
        oldest = repository.manifest(backup_id)
        if not _is_too_late(oldest, request):
            yield oldest
    if oldest is None:
        raise MessinaError(
            f"There is no backup in {repository.url}", "Check backup.repository and cluster_name."
        )
    if _is_too_late(oldest, request):
        raise MessinaError(
            f"The oldest backup, {oldest.id}, is from after that time",
            f"A monthly archive may be older. {_NAME_ONE}",
        )


def _is_too_late(manifest: Manifest, request: Request) -> bool:
    """Its very start is the point that a restore with no replay reports."""
    until = request.until
    return isinstance(until, datetime) and manifest.started_at != until < manifest.snapshot_ended_at


def _named(manifest: Manifest, request: Request) -> Manifest:
    if request.source.keyspace in manifest.short_keyspaces:
        raise MessinaError(
            f"Backup {manifest.id} lacks a node, and so a quorum of {request.source.keyspace}"
            f" ({'; '.join(manifest.missing.values())})",
            "Choose a complete backup from `messina backup list`.",
        )
    if why := manifest.why_lacking(request.source.dotted):
        raise MessinaError(
            f"Backup {manifest.id} cannot restore {request.source}. {why}",
            "Name another backup from `messina backup list`, or name none and let Messina choose.",
        )
    if request.source.dotted not in manifest.table_bytes():
        raise MessinaError(
            f"Backup {manifest.id} does not hold {request.source}", _tables_hint(manifest, request)
        )
    if _is_too_late(manifest, request):
        raise MessinaError(
            f"Backup {manifest.id} holds writes up to {spell_time(manifest.snapshot_ended_at)},"
            " which is after that time",
            "Name an older backup, or name none and let Messina choose.",
        )
    return manifest


def _require_a_rerun(
    repository: Repository, manifest: Manifest, request: Request, running: RestoreRecord
) -> None:
    """The backup has the table half loaded, unless someone has long since fixed that by hand."""
    if running.finished_at is None and running.until != request.until_text:
        raise MessinaError(
            f"The newest backup, {manifest.id}, was taken while a restore of {request.source} "
            f"from {running.backup} was unfinished",
            f"`{running.completing_command(repository.cluster)}` completes that restore. Or"
            f" restore from an older backup. {_NAME_ONE}",
        )


def _tables_hint(manifest: Manifest, request: Request) -> str:
    if request.source.dotted in manifest.skipped:
        return "It is a view or an internal table: restore its base table."
    if manifest.can_restore(request.source.dotted):
        return f"The backups that have the table hold writes that a restore undid. {_NAME_ONE}"
    if why := manifest.why_lacking(request.source.dotted):
        return f"Backup {manifest.id}: {why.rstrip('.')}."
    return f"Backup {manifest.id} has: {', '.join(sorted(manifest.table_bytes())) or 'no table'}."
