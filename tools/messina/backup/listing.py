"""Backups, as `messina backup` and the modules report them."""

from typing import Any

from messina.errors import DataError
from messina.repository.manifest import Manifest
from messina.repository.objects import in_parallel
from messina.repository.repository import Repository


def summarise(manifest: Manifest) -> dict[str, Any]:
    shares = manifest.shares.values()
    tables = manifest.table_bytes()
    return {
        "id": manifest.id,
        "status": manifest.status,
        "started_at": manifest.started_at.isoformat(),
        "finished_at": manifest.finished_at.isoformat(),
        "snapshots": {share.address: share.snapshot.tag for share in shares},
        "problems": list(manifest.missing.values()),
        "tables": tables,
        "skipped": list(manifest.skipped),
        "bytes": sum(tables.values()),
        "bytes_sent": sum(share.bytes_sent for share in shares),
    }


def list_backups(repository: Repository) -> list[dict[str, Any]]:
    """Newest first. One unreadable manifest does not hide the others."""

    def summary(backup_id: str) -> dict[str, Any]:
        try:
            return summarise(repository.manifest(backup_id))
        except DataError as error:
            return {"id": backup_id, "status": "damaged", "problems": [error.cause]}

    return in_parallel(summary, repository.backup_ids())
