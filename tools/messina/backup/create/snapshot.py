"""The first half of a backup: snapshot every node, and note the schema."""

from contextlib import suppress

from messina.backup.cluster import sampled_partitions
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader, combine
from messina.backup.cluster.orders import Health
from messina.backup.create.choice import AS_CONFIGURED, Only, choose
from messina.backup.create.consistency import bounded
from messina.backup.create.orders import Flush, Taken, TakeSnapshot
from messina.backup.create.tablets import tablets_watched
from messina.backup.repository.catalog import Catalog, CatalogTable
from messina.backup.repository.documents import new_id, now
from messina.backup.repository.drafts import Draft, Scope
from messina.backup.repository.manifest import LocalSnapshot
from messina.clients.scylla.cql import Cql
from messina.config.backup import BackupSettings
from messina.core.errors import MessinaError
from messina.core.waiting import attempts

_SCHEMA_SECONDS = 2
_DROPPED = "It was dropped during the backup"


def snapshot_cluster(
    leader: Leader, cql: Cql, settings: BackupSettings, only: Only = AS_CONFIGURED
) -> Draft:
    before, scope = choose(_read_catalog(cql), settings, only)
    for warning in scope.warnings:
        leader.tell(f"Warning: {warning}")
    nodes, failures = _ready_nodes(leader, before, scope, settings)
    leader.tell(f"Taking a snapshot of {len(before.tables)} table(s) on {len(nodes)} node(s)")
    seen_before = {name: _sample(cql, table) for name, table in before.tables.items()}
    backup_id = new_id()
    order = TakeSnapshot(
        owner=backup_id,
        tag=f"snapshot_{now().astimezone():%Y%m%d}",  # the local date, like cron's hour
        tables=tuple(table.ref for table in before.tables.values()),
        views=tuple(view for table in before.tables.values() for view in table.views),
    )
    with tablets_watched(leader, cql, nodes, before) as moved:
        orders = dict.fromkeys(nodes, order)
        instant, answers = bounded(settings, leader.lock, cql, lambda: leader.ask(orders))
    failures |= answers.failures
    if not answers.results:
        raise combine(failures)
    taken = {host: Taken.model_validate(result) for host, result in answers.results.items()}
    # Whoever can read a bucket that is not encrypted should not get the roles' hashes.
    after = _read_catalog(cql, with_passwords=leader.lock.repository.keyring.is_encrypted)
    tables = _lasting_tables(before, after)
    witnesses = {n: tuple(sorted(seen_before[n] & _sample(cql, t))) for n, t in tables.items()}
    gone = [name for name in before.tables if name not in tables]
    return Draft(
        id=backup_id,
        instant=instant,
        # The later schema is the one to keep: it knows each column that the files can hold.
        catalog=after.model_copy(update={"tables": tables, "witnesses": witnesses}),
        snapshots={host: LocalSnapshot(**dict(found)) for host, found in taken.items()},
        scylla_versions={host: health.scylla_version for host, health in nodes.items()},
        missing={host: str(error) for host, error in failures.items()},
        scope=scope.model_copy(update={"lost": scope.lost | dict.fromkeys(gone, _DROPPED)}),
        dropped=tuple(name for name in gone if name not in after.tables),
        failed={host: found.failed for host, found in taken.items() if found.failed},
        moved=moved,
    )


def _ready_nodes(
    leader: Leader, catalog: Catalog, scope: Scope, settings: BackupSettings
) -> tuple[dict[str, Health], dict[str, MessinaError]]:
    """Of the chosen datacenters: those that can take a snapshot, and why the others cannot."""
    others = {h for h, n in catalog.nodes.items() if n.datacenter in scope.left_out_datacenters}
    chosen = {host: node for host, node in catalog.nodes.items() if host not in others}
    nodes, found = leader.survey(catalog.model_copy(update={"nodes": chosen}))
    failures = {host: error for host, error in found.items() if host not in others}
    if settings.consistency == "paused":
        # Or writers would wait for the flush, for room on a disk, and for a node that is silent.
        keyspaces = tuple({table.ref.keyspace: None for table in catalog.tables.values()})
        failures |= leader.ask(dict.fromkeys(nodes, Flush(keyspaces=keyspaces))).failures
    if not (ready := {host: health for host, health in nodes.items() if host not in failures}):
        raise combine(failures)
    return ready, failures


def _read_catalog(cql: Cql, *, with_passwords: bool = False) -> Catalog:
    """It takes many queries, and one of them can fail on what was dropped since the last."""
    for _ in attempts(_SCHEMA_SECONDS, 1):
        with suppress(MessinaError):
            return read_catalog(cql, with_passwords=with_passwords).without_scratch()
    return read_catalog(cql, with_passwords=with_passwords).without_scratch()


def _lasting_tables(before: Catalog, after: Catalog) -> dict[str, CatalogTable]:
    if after.nodes.keys() != before.nodes.keys():
        raise MessinaError(
            "A node joined or left during the snapshot", "Run `messina backup create` again."
        )
    described = {f"{row.keyspace}.{row.name}" for row in after.statements if row.type == "table"}
    refs = {table.ref for table in before.tables.values()}
    # One that was dropped while it was being described has no columns.
    return {n: t for n, t in after.tables.items() if n in described and t.ref in refs and t.columns}


def _sample(cql: Cql, table: CatalogTable) -> set[int]:
    try:
        return sampled_partitions.sample(cql, table)
    except MessinaError:
        return set()  # a table that cannot be read at QUORUM needs its backup all the more
