"""What must outlast its source: pruned backups, and a copy of PostgreSQL's evidence."""

from messina.backup.repository.documents import Document
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.clients.s3.store import PutOptions
from messina.model.evidence import Entry

FOLDER = "evidence"


class Kept(Document):
    entry: Entry


def save(repository: Repository, entry: Entry) -> None:
    """Nothing changes or prunes it."""
    key = f"{FOLDER}/{entry.id}.json"
    repository.write(key, Kept(entry=entry), PutOptions(repository.lock_end()))


def of_backup(manifest: Manifest, **details: object) -> Entry:
    tables = manifest.table_bytes()
    return Entry(
        id=manifest.id,
        kind="backup",
        subject=manifest.cluster,
        result=manifest.status,
        started_at=manifest.started_at,
        ended_at=manifest.finished_at,
        details={
            "tables": sorted(tables),
            "bytes": sum(tables.values()),
            "nodes": sorted(share.address for share in manifest.shares.values()),
            "nodes_missing": len(manifest.missing),
            "consistency": manifest.consistency,
            "scylla_versions": sorted({s.scylla_version for s in manifest.shares.values()}),
            "locked_until": manifest.locked_until and manifest.locked_until.isoformat(),
            **details,
        },
    )
