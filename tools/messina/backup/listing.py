"""Backups, as `messina backup` and the modules report them."""

from collections.abc import Iterable
from typing import Any

from messina.backup.repository import pins, restores
from messina.backup.repository.event_index import EventIndex
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.backup.spans import Holdings
from messina.backup.verify import read_index
from messina.core.errors import DataError
from messina.model import clock
from messina.model.names import TableName

_AS_STORED = {
    *("id", "status", "started_at", "snapshot_ended_at", "finished_at", "locked_until"),
    *("consistency", "spread_seconds", "markers", "skipped", "warnings"),
    *("failed", "short_tables", "dropped", "left_out", "left_out_datacenters"),
}
_TABLES_NAMED = 10
_DAMAGED = {
    "status": "damaged",
    "restorable": False,
    "problems": ["A verification found one of the backup's objects wrong or missing"],
}


def summarise(manifest: Manifest) -> dict[str, Any]:
    shares = manifest.shares.values()
    tables = manifest.table_bytes()
    return manifest.model_dump(mode="json", include=_AS_STORED) | {
        "restorable": not (manifest.short_keyspaces or manifest.short_tables),
        "snapshots": {share.address: share.snapshot.tag for share in shares},
        "problems": [
            *manifest.missing.values(),
            *table_problems(manifest),
            *filter(None, [manifest.shortfall]),
        ],
        "tables": tables,
        "bytes": sum(tables.values()),
        "bytes_sent": sum(share.bytes_sent for share in shares),
    }


def table_problems(manifest: Manifest) -> list[str]:
    """The worst first."""
    tables = sorted(manifest.failed, key=lambda table: (manifest.can_restore(table), table))
    lines = [
        f"{table} {'lacks a replica' if manifest.can_restore(table) else 'is not saved'}"
        f" ({manifest.failed[table]})"
        for table in tables[:_TABLES_NAMED]
    ]
    if others := tables[_TABLES_NAMED:]:
        lines.append(
            f"{len(others)} more table(s) have problems, which `messina backup list --json` shows"
        )
    return lines


def overview(repository: Repository, tables: Iterable[TableName] = ()) -> dict[str, Any]:
    """Newest first. It names those of the `tables` that no backup holds, or new ones omit."""
    holdings, pinned = Holdings.read(repository), pins.read(repository)
    spans, audited = dict[str, list[dict[str, str]]](), {}
    problems = [str(error) for error in restores.damaged(repository)]
    for table in EventIndex.tables(repository):
        try:
            index = read_index(repository, table)
            spans[table], until = [], index.head.audited.recent
            audited[table] = _spell(until) if until else None
            for span in holdings.spans(index):
                spans[table].append({"from": _spell(span.start), "until": _spell(span.end)})
        except DataError as error:
            problems.append(str(error))
    held = holdings.tables()
    left_out = next((m.left_out for m in holdings.readable if m.status != "partial"), ())
    partial = {found.id for found in holdings.readable if found.status == "partial"}
    entries = [
        _entry(backup_id, found) | (_DAMAGED if backup_id in holdings.damaged_tables else {})
        for backup_id, found in holdings.manifests.items()
    ]
    return {
        "backups": [entry for entry in entries if entry["id"] not in partial],
        "partial_backups": [entry for entry in entries if entry["id"] in partial],
        "pins": {backup: str(pin) for backup, pin in pinned.items()},
        "archives": [
            _entry(*found) | {"month": archive.month}
            for archive in repository.archives()
            for found in archive.manifests().items()
        ],
        "restorable_spans": spans,
        "audited_until": audited,
        "held": sorted(held),
        "left_out": list(left_out),
        "unprotected": [str(n) for n in tables if n.dotted not in held or n.dotted in left_out],
        "problems": list(dict.fromkeys(problems)),
    }


def _spell(stamp: int) -> str:
    return clock.as_datetime(stamp).isoformat()


def _entry(backup_id: str, found: Manifest | DataError) -> dict[str, Any]:
    if isinstance(found, Manifest):
        return summarise(found)
    return {"id": backup_id, "status": "damaged", "restorable": False, "problems": [found.cause]}
