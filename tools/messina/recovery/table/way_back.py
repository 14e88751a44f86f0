"""The safety snapshot that a restore took, in the place of a backup."""

from collections.abc import Sequence
from typing import NamedTuple

from messina.backup.repository.catalog import Catalog, Statement
from messina.backup.repository.documents import spell_time
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.restores import RestoreRecord
from messina.core.errors import MessinaError
from messina.recovery.table.orders import SafetyFiles
from messina.recovery.table.request import Request


class SafetySnapshot(NamedTuple):
    manifest: Manifest
    """It has no shares and no objects: the files are on the nodes."""
    catalog: Catalog
    files: dict[str, SafetyFiles]
    """By host id."""


def find(request: Request, restores: Sequence[RestoreRecord], live: Catalog) -> SafetySnapshot:
    kept = {record.safety_id: record for record in restores if record.replaced}
    if (record := kept.get(request.backup or "")) is None or record.replaced is None:
        raise MessinaError(
            f"{request.source} has no safety snapshot {request.backup}",
            f"The safety snapshots on record are: {', '.join(kept) or 'none'}.",
        )
    hosts = {node.address: host for host, node in live.nodes.items()}
    if gone := sorted(record.safety_snapshots.keys() - hosts.keys()):
        raise MessinaError(
            f"A part of the safety snapshot was on {gone[0]}, which has left the cluster",
            f"Restore to {spell_time(record.started_at)} instead.",
        )
    table, name = record.replaced.table, request.source
    creation = Statement(
        keyspace=name.keyspace, type="table", name=name.table, cql=record.replaced.cql
    )
    statements = (*live.find(name.keyspace, "keyspace"), *record.replaced.types, creation)
    return SafetySnapshot(
        Manifest.model_construct(  # type: ignore[call-arg]
            id=record.safety_id,
            started_at=record.started_at,
            snapshot_ended_at=record.started_at,
            shares={},
        ),
        live.model_copy(update={"statements": statements, "tables": {name.dotted: table}}),
        {
            hosts[address]: SafetyFiles(table=table.ref, tag=tag)
            for address, tag in record.safety_snapshots.items()
        },
    )


def advice(record: RestoreRecord, cluster: str) -> str:
    if not record.replaced:
        return ""
    return (
        f"The way back: `{record.reverting_command(cluster)}` gives the table as it was at"
        f" {spell_time(record.started_at)}, for as long as the nodes keep their snapshots."
    )
