"""Small repositories and catalogs in a directory."""

from uuid import uuid4

from messina.backup.repository import claims, restores
from messina.backup.repository.catalog import (
    Catalog,
    CatalogColumn,
    CatalogTable,
    Node,
    Statement,
    TableRef,
)
from messina.backup.repository.documents import id_at, now
from messina.backup.repository.manifest import FileList, LocalSnapshot, Manifest, Share
from messina.backup.repository.repository import Repository
from messina.config.settings import Settings

KEY = CatalogColumn(type="int", kind="partition_key", position=0, order="none")
TEXT = CatalogColumn(type="text", kind="regular", position=-1, order="none")


def open_repository(directory, cluster="prod"):
    return Repository.open(Settings(cluster_name=cluster, backup={"repository": str(directory)}))


def table(name="t", **fields):
    ref = TableRef(keyspace="ks", table=name, id=uuid4())
    return CatalogTable(**{"ref": ref, "columns": {"id": KEY, "v": TEXT}, **fields})


def statement(kind, name, cql="", keyspace="ks"):
    return Statement(keyspace=keyspace, type=kind, name=name, cql=cql)


def catalog(*tables, hosts=("a",), statements=(), factor=1, version="2026.1.11", tablets=False):
    replication = {"class": "NetworkTopologyStrategy", "dc1": str(factor)}
    return Catalog(
        statements=statements,
        replication={"ks": replication} if factor else {},
        tables={table.ref.name.dotted: table for table in tables},
        skipped=[f"ks.{row.name}" for table in tables for row in table.derived],
        nodes={host: Node(address=host, datacenter="dc1", rack="r", tokens=()) for host in hosts},
        scylla_version=version,
        tablet_keyspaces=("ks",) if tablets else (),
    )


def store_bytes(repository, content):
    return repository.objects.put_bytes(content, "test")


def object_path(directory, blob):
    return directory / "clusters/prod/objects" / blob.hash[:2] / f"{blob.hash}.{blob.origin}"


def publish(repository, backup_id, saved, content=b"rows", **fields):
    """Publish a backup in which each node has one file of each table."""

    def share(host):
        files = {f"{host}-Data.db": [store_bytes(repository, content)]} if content else {}
        return Share(
            files=store_bytes(
                repository, FileList(tables=dict.fromkeys(saved.tables, files)).encode()
            ),
            table_bytes=dict.fromkeys(saved.tables, len(content)),
            bytes_sent=0,
            address=host,
            scylla_version=saved.scylla_version,
            snapshot=LocalSnapshot(tag="tag", started_at=now(), finished_at=now()),
        )

    attempt = claims.begin(repository, backup_id, 60)
    manifest = Manifest(
        attempt=attempt.id,
        spread_seconds=0,
        id=backup_id,
        cluster=repository.cluster,
        status="degraded" if fields.get("missing") else "complete",
        started_at=fields.pop("started_at", now()),
        snapshot_ended_at=fields.pop("snapshot_ended_at", now()),
        finished_at=now(),
        catalog=store_bytes(repository, saved.encode()),
        shares={host: share(host) for host in saved.nodes},
        skipped=saved.skipped,
        **fields,
    )
    claims.publish(repository, attempt, manifest)
    return manifest


def record_restore(repository, backup, started_at, name="ks.t", **fields):
    """It is unfinished, unless `fields` say otherwise."""
    usual = {"reached": started_at, "put_back": restores.PutBack(tombstone_gc={})}
    record = restores.RestoreRecord(
        id=id_at(started_at),
        backup=backup,
        source=name,
        target=name,
        started_at=started_at,
        **(usual | fields),
    )
    restores.save(repository, record)
    return record
