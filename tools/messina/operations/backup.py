"""Backups, for cron, the command line and the modules alike."""

from contextlib import closing, suppress
from typing import Any

from messina.backup import drafts
from messina.backup.listing import summarise
from messina.backup.local_snapshots import LocalSnapshots
from messina.backup.schedule import lead_or_join
from messina.backup.snapshot import snapshot_cluster
from messina.backup.upload import upload_draft
from messina.config.settings import Settings, need
from messina.errors import MessinaError
from messina.operations.cluster_run import Cluster, Tell, connect, quiet
from messina.repository.describe import read_catalog
from messina.repository.leader import Leader
from messina.repository.manifest import Manifest
from messina.scylla.rest import Rest


def back_up(cluster: Cluster, leader: Leader) -> Manifest:
    return upload_draft(leader, snapshot_cluster(leader, cluster.cql))


def create(settings: Settings, tell: Tell = quiet) -> dict[str, Any]:
    with connect(settings) as cluster, cluster.leading("backup", tell) as leader:
        return summarise(back_up(cluster, leader))


def create_scheduled(settings: Settings) -> dict[str, Any]:
    """Take part in the cluster's one scheduled backup, then clear this node's old snapshots."""
    need(settings.node, "node")
    try:
        with connect(settings) as cluster:
            assert cluster.worker
            lead_or_join(cluster.worker, lambda lock: back_up(cluster, cluster.leader(lock, quiet)))
            repository = cluster.repository
            summary = summarise(repository.manifest(repository.backup_ids()[0]))
    except MessinaError:
        with suppress(MessinaError):  # a week of failed uploads must not also fill the disk
            expire_snapshots(settings)
        raise
    return summary | {"cleared": expire_snapshots(settings)}


def expire_snapshots(settings: Settings, *, dry_run: bool = False) -> list[str]:
    node, keep = need(settings.node, "node"), need(settings.backup, "backup").local_retention
    with closing(Rest(node.api_url)) as rest:
        return LocalSnapshots(node, rest).expire(keep, dry_run=dry_run)


def snapshot(settings: Settings, *, dry_run: bool) -> dict[str, Any]:
    """Do the first half of a backup. `sync` does the second."""
    with connect(settings) as cluster:
        if dry_run:
            return {"tables": list(read_catalog(cluster.cql).tables)}
        with cluster.leading("snapshot", quiet) as leader:
            draft = snapshot_cluster(leader, cluster.cql)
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
    with connect(settings) as cluster:
        repository = cluster.repository
        if backup_id in repository.backup_ids():
            manifest = repository.manifest(backup_id)
            if manifest.status != "complete":
                raise MessinaError(f"Backup {backup_id} lacks a node", "Take a new one.")
            return {"changed": False, "backup": summarise(manifest)}
        draft = drafts.find(repository, backup_id)
        if dry_run:
            return {"changed": True}
        with cluster.leading("upload", quiet) as leader:
            manifest = upload_draft(leader, draft)
            drafts.discard(repository, backup_id)
        return {"changed": True, "backup": summarise(manifest)}
