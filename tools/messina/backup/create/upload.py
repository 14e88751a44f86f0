"""The second half of a backup: have each node upload its snapshot, then publish the manifest."""

from collections.abc import Collection, Mapping
from typing import Any

from messina.backup.cluster.leader import Leader, combine
from messina.backup.create.orders import UploadSnapshot
from messina.backup.create.quorum import holds_quorums
from messina.backup.listing import table_problems
from messina.backup.repository import claims
from messina.backup.repository.catalog import Catalog
from messina.backup.repository.claims import Attempt
from messina.backup.repository.documents import now
from messina.backup.repository.drafts import Draft
from messina.backup.repository.keyring import DESCRIPTOR_KEY
from messina.backup.repository.manifest import Blob, Manifest, Share
from messina.backup.repository.uploader import Uploader
from messina.backup.verify import check_uploads
from messina.core.errors import DataError, MessinaError

_NODES_NAMED = 3
_TABLES_HINT = (
    "The other tables are saved. For a damaged file, scrub or replace that node and repair the"
    " table. Then back up again, or leave the table out with backup.keyspaces."
)


class TablesFailedError(DataError):
    """A backup was stored with every node's share, but some of a table or all of it is lacking."""

    manifest: Manifest


def upload_draft(leader: Leader, draft: Draft) -> Manifest:
    """Return a backup that lacks nothing. One that lacks something is published, and raises."""
    repository = leader.lock.repository
    attempt = claims.begin(repository, draft.id, leader.time_limit)
    if attempt.locked_until:
        repository.store.extend_lock(DESCRIPTOR_KEY, attempt.locked_until)
    uploader = Uploader(repository, attempt, "leader")
    uploader.store({})
    leader.tell(f"Uploading to {repository.url}")
    shares, failures = _checked_shares(leader, draft, attempt)
    failures |= {host: MessinaError(why) for host, why in draft.missing.items()}
    if not shares:
        raise combine(failures)
    manifest = _manifest(
        draft, attempt, repository.cluster, uploader.store_document(draft.catalog), shares, failures
    )
    claims.publish(repository, attempt, manifest)
    _raise_if_lacking(manifest, failures)
    return manifest


def _checked_shares(
    leader: Leader, draft: Draft, attempt: Attempt
) -> tuple[dict[str, Share], dict[str, MessinaError]]:
    """A node relies on its last backup's objects. One that has lost some gets a second turn."""

    def unsound(shares: Mapping[str, Share]) -> Mapping[str, MessinaError]:
        file_lists = {host: share.files for host, share in shares.items()}
        return check_uploads(leader.lock.repository, file_lists) if shares else {}

    shares, failures = _gather(leader, draft, attempt, draft.snapshots)
    if damaged := unsound(shares):
        leader.tell(f"Sending again what the repository has lost of {len(damaged)} node(s)")
        again, failed = _gather(leader, draft, attempt, damaged)
        failures |= {**failed, **unsound(again)}
        for host, share in again.items():
            sent = shares[host].bytes_sent + share.bytes_sent
            shares[host] = share.model_copy(update={"bytes_sent": sent})
    return {host: share for host, share in shares.items() if host not in failures}, failures


def _gather(
    leader: Leader, draft: Draft, attempt: Attempt, hosts: Collection[str]
) -> tuple[dict[str, Share], dict[str, MessinaError]]:
    def order(host: str) -> UploadSnapshot:
        failed, tables = draft.failed.get(host, {}), draft.catalog.tables
        return UploadSnapshot(
            attempt=attempt,
            tag=draft.snapshots[host].tag,
            tables=tuple(table.ref for name, table in tables.items() if name not in failed),
            is_partial=draft.scope.is_partial,
        )

    answers = leader.ask({host: order(host) for host in hosts})
    shares = {
        host: Share(
            **upload | {"failed": draft.failed.get(host, {}) | upload.get("failed", {})},
            address=draft.catalog.nodes[host].address,
            scylla_version=draft.scylla_versions[host],
            snapshot=draft.snapshots[host],
        )
        for host, upload in answers.results.items()
    }
    return shares, answers.failures


def _manifest(
    draft: Draft,
    attempt: Attempt,
    cluster: str,
    catalog: Blob,
    shares: dict[str, Share],
    failures: Mapping[str, MessinaError],
) -> Manifest:
    snapshots, scope = [share.snapshot for share in shares.values()], draft.scope
    spread = max(s.finished_at for s in snapshots) - min(s.started_at for s in snapshots)
    lacking = _lacking_tables(draft, shares, failures)
    is_degraded = failures or lacking["failed"]
    return Manifest(
        **dict(draft.instant),
        **lacking,
        id=draft.id,
        cluster=cluster,
        status="partial" if scope.is_partial else "degraded" if is_degraded else "complete",
        spread_seconds=spread.total_seconds(),
        finished_at=now(),
        attempt=attempt.id,
        locked_until=attempt.locked_until,
        catalog=catalog,
        shares=shares,
        missing={host: error.cause for host, error in failures.items()},
        short_keyspaces=short_keyspaces(draft.catalog, failures, scope.left_out_datacenters),
        skipped=draft.catalog.skipped,
        dropped=draft.dropped,
        left_out=scope.left_out,
        left_out_datacenters=scope.left_out_datacenters,
        warnings=scope.warnings,
    )


def _lacking_tables(
    draft: Draft, shares: Mapping[str, Share], missing: Collection[str]
) -> dict[str, Any]:
    catalog, left_out = draft.catalog, draft.scope.left_out_datacenters
    failed, short = dict(draft.scope.lost), set(draft.scope.lost)
    chosen = {host for host, node in catalog.nodes.items() if node.datacenter not in left_out}
    for name, table in catalog.tables.items():
        without = sorted(host for host, share in shares.items() if name in share.failed)
        causes = [f"Node {shares[h].address}: {shares[h].failed[name]}" for h in without]
        if len(causes) > _NODES_NAMED:
            causes[_NODES_NAMED:] = [f"and {len(causes) - _NODES_NAMED} more node(s)"]
        moves = [left for left in draft.moved.get(name, ()) if not left or chosen & {*left}]
        if any(moves):
            nodes = sorted(catalog.nodes[h].address for h in chosen & set().union(*moves))
            causes.append(f"Tablets left {', '.join(nodes)} during the snapshots")
        elif moves:
            causes.append("Tablets may have moved: they were not held, and could not be read")
        if not causes:
            continue
        failed[name] = "; ".join(causes)
        for left in moves or [()]:
            if not holds_quorums(
                catalog, table.ref.keyspace, {*missing, *without, *left}, left_out
            ):
                short.add(name)
    return {"failed": failed, "short_tables": tuple(sorted(short))}


def short_keyspaces(
    catalog: Catalog, missing: Collection[str], left_out: Collection[str] = ()
) -> tuple[str, ...]:
    used = sorted({table.ref.keyspace for table in catalog.tables.values()})
    return tuple(name for name in used if not holds_quorums(catalog, name, missing, left_out))


def _raise_if_lacking(manifest: Manifest, failures: Mapping[str, MessinaError]) -> None:
    if not (failures or manifest.failed):
        return
    short = ", ".join((*manifest.short_keyspaces, *manifest.short_tables))
    verdict = f"cannot restore {short}" if short else "can still be restored"
    preface = f"Backup {manifest.id} is degraded, and {verdict}. "
    tables = "; ".join(table_problems(manifest))
    if failures:
        raise combine(failures, f"{preface}{tables}. " if tables else preface)
    error = TablesFailedError(preface + tables, _TABLES_HINT)
    error.manifest = manifest
    raise error
