"""The second half of a backup: have each node upload its snapshot, then publish the manifest."""

from collections.abc import Collection, Mapping

from messina.backup.cluster.leader import Leader, combine
from messina.backup.create.orders import UploadSnapshot
from messina.backup.repository import claims
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.documents import now
from messina.backup.repository.drafts import Draft
from messina.backup.repository.keyring import DESCRIPTOR_KEY
from messina.backup.repository.manifest import Manifest, Share
from messina.backup.repository.uploader import Uploader
from messina.core.errors import MessinaError


def upload_draft(leader: Leader, draft: Draft) -> Manifest:
    """Return a complete backup. One that lacks a node is published as degraded, and raises."""
    repository = leader.lock.repository
    attempt = claims.begin(repository, draft.id, leader.time_limit)
    if attempt.locked_until:
        repository.store.extend_lock(DESCRIPTOR_KEY, attempt.locked_until)
    uploader = Uploader(repository, attempt, "leader")
    uploader.store({})
    tables = tuple(table.ref for table in draft.catalog.tables.values())
    leader.tell(f"Uploading to {repository.url}")
    answers = leader.ask(
        {
            host: UploadSnapshot(attempt=attempt, tag=snapshot.tag, tables=tables)
            for host, snapshot in draft.snapshots.items()
        }
    )
    failures = answers.failures | {host: MessinaError(why) for host, why in draft.missing.items()}
    if not answers.results:
        raise combine(failures)
    snapshots = [draft.snapshots[host] for host in answers.results]
    spread = max(s.finished_at for s in snapshots) - min(s.started_at for s in snapshots)
    manifest = Manifest(
        **dict(draft.instant),
        id=draft.id,
        cluster=repository.cluster,
        status="degraded" if failures else "complete",
        spread_seconds=spread.total_seconds(),
        finished_at=now(),
        attempt=attempt.id,
        locked_until=attempt.locked_until,
        catalog=uploader.store_document(draft.catalog),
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
        short_keyspaces=short_keyspaces(draft.catalog, failures),
        skipped=draft.catalog.skipped,
    )
    claims.publish(repository, attempt, manifest)
    if failures:
        short = ", ".join(manifest.short_keyspaces)
        verdict = f"cannot restore {short}" if short else "can still be restored"
        raise combine(failures, f"Backup {draft.id} is degraded, and {verdict}. ")
    return manifest


def short_keyspaces(catalog: Catalog, missing: Collection[str]) -> tuple[str, ...]:
    """Assume the worst placement that the replication allows, as tablets can be anywhere."""
    used = {table.ref.keyspace for table in catalog.tables.values()}
    return tuple(
        keyspace
        for keyspace in sorted(used if missing else ())
        if not _holds_quorums(catalog.replication[keyspace], catalog, missing)
    )


def _holds_quorums(options: Mapping[str, str], catalog: Catalog, missing: Collection[str]) -> bool:
    factors = {key: value for key, value in options.items() if key != "class"}
    if not (factors and all(map(str.isdigit, factors.values()))):
        return False
    if not catalog.nodes.keys() >= set(missing):
        return False
    if options["class"].endswith("SimpleStrategy"):
        factor = min(int(factors["replication_factor"]), len(catalog.nodes))
        return len(missing) * 2 < factor
    # In each datacenter, since a write may have been acknowledged at LOCAL_QUORUM.
    for datacenter, wanted in factors.items():
        racks = {h: node.rack for h, node in catalog.nodes.items() if node.datacenter == datacenter}
        lost = [racks[host] for host in missing if host in racks]
        factor = min(int(wanted), len(racks))
        one_to_a_rack = len(set(racks.values())) >= factor
        if factor and len(set(lost) if one_to_a_rack else lost) * 2 >= factor:
            return False
    return True
