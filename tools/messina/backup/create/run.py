"""Taking backups, for cron, the command line and the modules alike."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any

from messina.backup import upkeep
from messina.backup.cluster.connection import Cluster, connect, quiet
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader, Tell
from messina.backup.cluster.lock import BusyError, Lock, read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.create import unprotected
from messina.backup.create.choice import AS_CONFIGURED, Only, choose
from messina.backup.create.local_snapshots import LocalSnapshots
from messina.backup.create.metrics import Metrics
from messina.backup.create.schedule import PURPOSE, lead_or_join
from messina.backup.create.share import HANDLERS
from messina.backup.create.snapshot import snapshot_cluster
from messina.backup.create.upload import TablesFailedError, upload_draft
from messina.backup.listing import summarise
from messina.backup.repository import drafts
from messina.backup.repository.documents import now
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.clients.scylla.rest import Rest
from messina.config.settings import Settings, need
from messina.core.errors import DataError, MessinaError, every_one

_SNAPSHOT, _UPLOAD, _PARTIAL = "snapshot", "upload", "partial backup"

_log = logging.getLogger(__name__)


def back_up(cluster: Cluster, leader: Leader, only: Only = AS_CONFIGURED) -> Manifest:
    manifest = upload_draft(leader, snapshot_cluster(leader, cluster.cql, cluster.backup, only))
    leader.lock.note(summary=(f"Backup {manifest.id} is {manifest.status}.",))
    return manifest


def create(settings: Settings, tell: Tell = quiet) -> dict[str, Any]:
    with _counting_failures(settings, spared=(BusyError,)):
        with connect(settings, HANDLERS) as cluster, cluster.leading(PURPOSE, tell) as leader:
            manifest = back_up(cluster, leader)
        return _conclude(settings, manifest, tell)


def create_partial(settings: Settings, only: Only, tell: Tell = quiet) -> dict[str, Any]:
    """It is not the cluster's backup, so neither its success nor its failure is counted."""
    with connect(settings, HANDLERS) as cluster:
        choose(read_catalog(cluster.cql).without_scratch(), cluster.backup, only)  # before the lock
        with cluster.leading(_PARTIAL, tell) as leader:
            manifest = back_up(cluster, leader, only)
    return _conclude(settings, manifest, tell)


def create_scheduled(settings: Settings) -> dict[str, Any]:
    """Take part in the cluster's one backup. Its leader then makes the copies, and prunes."""
    need(settings.node, "node")
    firing = _CronJob(settings)
    # A table that fails has alerts of its own.
    counted = partial(_counting_failures, settings, spared=(TablesFailedError,))
    steps = firing.take_part, firing.clear_old_snapshots, firing.make_copies, firing.prune
    every_one(*(counted()(step) for step in steps))
    return firing.result


def create_if_needed(settings: Settings, repository: Repository) -> None:
    """Every agent calls this. The lock is read first, so one that is too late cannot take it."""
    seen, interval = read_lock(repository), need(settings.backup, "backup").event_interval
    if seen.live or not unprotected.may_follow(seen.record):
        return
    tables = [table.name.dotted for table in settings.tables if table.is_archived]
    if not (needy := unprotected.needing_backup(repository, tables, interval)):
        return
    with _counting_failures(settings), connect(settings, HANDLERS) as cluster:
        if lock := Lock.try_take(cluster.repository, seen, PURPOSE, unasked=True):
            _log.warning(
                "Backing up, since no backup and archived events can restore the latest writes to"
                " %s",
                ", ".join(needy),
            )
            with lock.held():
                manifest = back_up(cluster, cluster.leader(lock, quiet))
            _conclude(settings, manifest, quiet)


class _CronJob:
    """The cron job's steps. Each runs even if an earlier one failed."""

    def __init__(self, settings: Settings) -> None:
        self.result: dict[str, Any] = {"led": False}
        self._settings = settings
        self._made: Manifest | None = None
        self._made_but_for_tables: Manifest | None = None

    def take_part(self) -> None:
        def lead(lock: Lock) -> None:
            self.result["led"] = True
            try:
                self._made = back_up(cluster, cluster.leader(lock, quiet))
            except TablesFailedError as error:
                self._made_but_for_tables = error.manifest
                raise

        with connect(self._settings, HANDLERS) as cluster:
            assert cluster.worker
            lead_or_join(cluster.worker, lead)

    def clear_old_snapshots(self) -> None:
        self.result["cleared"] = expire_snapshots(self._settings)

    def make_copies(self) -> None:
        if self._made:
            self.result |= _conclude(self._settings, self._made, quiet)
        elif self.result["led"]:  # a degraded backup is worth a second copy too
            upkeep.make_copies(self._settings, quiet)

    def prune(self) -> None:
        # Not after any other failure, whose uploads the next backup can use.
        if made := self._made or self._made_but_for_tables:
            with _after(made):
                self.result["pruned"] = upkeep.prune(self._settings, dry_run=False, waits=True)


def expire_snapshots(settings: Settings, *, dry_run: bool = False) -> list[str]:
    node, keep = need(settings.node, "node"), need(settings.backup, "backup").local_retention
    with closing(Rest(node.api_url)) as rest:
        return LocalSnapshots(node, rest).expire(keep, dry_run=dry_run)


def snapshot(settings: Settings, *, dry_run: bool) -> dict[str, Any]:
    """Do the first half of a backup. `sync` does the second."""
    with connect(settings, HANDLERS) as cluster:
        if dry_run:
            catalog = read_catalog(cluster.cql).without_scratch()
            return {"tables": list(choose(catalog, cluster.backup, AS_CONFIGURED)[0].tables)}
        with cluster.leading(_SNAPSHOT, quiet) as leader:
            draft = snapshot_cluster(leader, cluster.cql, cluster.backup)
            drafts.keep(cluster.repository, draft)
    nodes = draft.catalog.nodes
    return {
        "id": draft.id,
        "tables": list(draft.catalog.tables),
        "snapshots": {nodes[host].address: taken.tag for host, taken in draft.snapshots.items()},
        "problems": list(draft.missing.values()),
    }


def sync(settings: Settings, backup_id: str, *, dry_run: bool) -> dict[str, Any]:
    """Upload what `snapshot` took, unless that has been done."""
    with connect(settings, HANDLERS) as cluster:
        repository = cluster.repository
        if is_new := backup_id not in repository.backup_ids():
            draft = drafts.find(repository, backup_id)
            if dry_run:
                return {"changed": True}
            with cluster.leading(_UPLOAD, quiet) as leader:
                upload_draft(leader, draft)
                drafts.discard(repository, backup_id)
    if (manifest := repository.manifest(backup_id)).status != "complete":
        problems = "; ".join(summarise(manifest)["problems"])
        raise MessinaError(
            f"Backup {backup_id} is {manifest.status}. {problems}",
            "Take a new backup with `messina backup create`.",
        )
    made = summarise(manifest) if dry_run else _conclude(settings, manifest, quiet)
    return {"changed": bool(is_new or made.get("copied") or made.get("archived")), "backup": made}


def failed_backup(run: RunRecord | None) -> str | None:
    """The run's id, if it was to make a backup, and failed or died."""
    if run and run.purpose in (PURPOSE, _SNAPSHOT, _UPLOAD) and run.state != "done":
        return None if run.is_live() else run.id
    return None


def _conclude(settings: Settings, manifest: Manifest, tell: Tell) -> dict[str, Any]:
    """Outside the lock, so that a long copy cannot keep a restore waiting."""
    if settings.node and manifest.status == "complete":
        with suppress(MessinaError):  # the agent writes them too, and complains
            Metrics(settings.node, settings.cluster_name).note_backup(manifest)
    with _after(manifest):
        copies = upkeep.make_copies(settings, tell)
        if manifest.shortfall:
            raise MessinaError(
                f"The backup is only eventually consistent. {manifest.shortfall}",
                "Correct the cause, and run `messina backup create` again.",
            )
    return summarise(manifest) | copies


@contextmanager
def _after(manifest: Manifest) -> Iterator[None]:
    try:
        yield
    except MessinaError as error:
        kind = DataError if isinstance(error, DataError) else MessinaError
        raise kind(f"Backup {manifest.id} is stored. {error.cause}", error.hint) from error


@contextmanager
def _counting_failures(
    settings: Settings, spared: tuple[type[Exception], ...] = ()
) -> Iterator[None]:
    began = now()
    try:
        yield
    except spared:
        raise
    except Exception:
        run = None
        with suppress(MessinaError):
            run = read_lock(Repository.open(settings)).record if settings.node else None
        if run and not failed_backup(run):  # the leader's prune or copy has taken the lock since
            run = run.last_scheduled
        with suppress(MessinaError):  # the first failure is the one to report
            Metrics(need(settings.node, "node"), settings.cluster_name).note_failure(
                failed_backup(run) if run and run.last_heard_at() > began else None
            )
        raise
