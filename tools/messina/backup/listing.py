"""Backups, as `messina backup` and the modules report them."""

from collections.abc import Sequence
from typing import Any

from messina.backup.repository import damage, pins
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.core.errors import DataError
from messina.model import clock

_AS_STORED = {
    *("id", "status", "started_at", "snapshot_ended_at", "finished_at", "locked_until"),
    *("consistency", "spread_seconds", "markers", "skipped"),
}
_DAMAGED = {
    "status": "damaged",
    "restorable": False,
    "problems": ["A deep verification found one of its objects wrong"],
}


def summarise(manifest: Manifest) -> dict[str, Any]:
    shares = manifest.shares.values()
    tables = manifest.table_bytes()
    return manifest.model_dump(mode="json", include=_AS_STORED) | {
        "restorable": manifest.is_restorable,
        "snapshots": {share.address: share.snapshot.tag for share in shares},
        "problems": [*manifest.missing.values(), *filter(None, [manifest.shortfall])],
        "tables": tables,
        "bytes": sum(tables.values()),
        "bytes_sent": sum(share.bytes_sent for share in shares),
    }


def overview(repository: Repository) -> dict[str, Any]:
    """Newest first."""
    manifests = repository.manifests()
    sound = [found for found in manifests.values() if isinstance(found, Manifest)]
    affected = damage.backups_affected(repository, sound)
    sound = [manifest for manifest in sound if manifest.id not in affected]
    spans, audited, problems = {}, {}, []
    for table in EventIndex.tables(repository):
        try:
            index = EventIndex.read(repository, table)
            spans[table], until = restorable_spans(index, sound), index.head.audited.recent
            audited[table] = clock.as_datetime(until).isoformat() if until else None
        except DataError as error:
            problems.append(error.cause)
    return {
        "backups": [
            _entry(backup_id, found) | (_DAMAGED if backup_id in affected else {})
            for backup_id, found in manifests.items()
        ],
        "pins": {backup: str(pin) for backup, pin in pins.read(repository).items()},
        "archives": [
            _entry(*found) | {"month": archive.month}
            for archive in repository.archives()
            for found in archive.manifests().items()
        ],
        "restorable_spans": spans,
        "audited_until": audited,
        "problems": problems,
    }


def restorable_spans(index: EventIndex, manifests: Sequence[Manifest]) -> list[dict[str, str]]:
    """Any instant in these has a backup before it, and every event in between."""
    spans = []
    for span in index.head.spans:
        usable = [
            manifest.snapshot_ended_at
            for manifest in manifests
            if manifest.can_restore(index.table)
            and manifest.started_at >= index.head.usable_from(span)
        ]
        if usable and min(usable) < (end := clock.as_datetime(span.end)):
            spans.append({"from": min(usable).isoformat(), "until": end.isoformat()})
    return spans


def _entry(backup_id: str, found: Manifest | DataError) -> dict[str, Any]:
    if isinstance(found, Manifest):
        return summarise(found)
    return {"id": backup_id, "status": "damaged", "restorable": False, "problems": [found.cause]}
