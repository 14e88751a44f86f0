"""The second half of a backup: have each node upload its snapshot, then publish the manifest."""

from datetime import timedelta

from messina.backup.snapshot import Draft
from messina.errors import MessinaError
from messina.repository.documents import now
from messina.repository.leader import Leader, combine
from messina.repository.manifest import Manifest, Share
from messina.repository.orders import UploadSnapshot


def upload_draft(leader: Leader, draft: Draft) -> Manifest:
    """Return a complete backup. One that lacks a node is published as degraded, and raises."""
    repository = leader.lock.repository
    until = now() + timedelta(seconds=leader.time_limit)
    tables = tuple(table.ref for table in draft.catalog.tables.values())
    leader.tell(f"Uploading to {repository.store.url('')}")
    answers = leader.ask(
        {
            host: UploadSnapshot(
                backup_id=draft.id, tag=snapshot.tag, tables=tables, announce_until=until
            )
            for host, snapshot in draft.snapshots.items()
        }
    )
    failures = answers.failures | {host: MessinaError(why) for host, why in draft.missing.items()}
    if not answers.results:
        raise combine(failures)
    catalog = repository.objects.identify([draft.catalog.encode()])
    repository.announce(draft.id, "leader", [catalog], until)
    manifest = Manifest(
        id=draft.id,
        cluster=repository.cluster,
        status="degraded" if failures else "complete",
        started_at=draft.started_at,
        snapshot_ended_at=draft.snapshot_ended_at,
        finished_at=now(),
        catalog=repository.objects.add_document(draft.catalog),
        shares={
            host: Share(
                **upload,
                address=draft.catalog.nodes[host].address,
                scylla_version=draft.scylla_versions[host],
                snapshot=draft.snapshots[host],
            )
            for host, upload in answers.results.items()
        },
        missing={host: error.cause for host, error in failures.items()},
        skipped=draft.catalog.skipped,
    )
    leader.lock.update()
    repository.publish(manifest, until)
    if failures:
        raise combine(failures, f"Backup {draft.id} is degraded, not complete. ")
    return manifest
