"""The first half of a backup: snapshot every node, and note the schema."""

from messina.backup.cluster import sampled_partitions
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader, combine
from messina.backup.create.consistency import bounded
from messina.backup.create.orders import Flush, TakeSnapshot
from messina.backup.create.pausing import tablets_held
from messina.backup.repository.catalog import Catalog, CatalogTable
from messina.backup.repository.documents import new_id, now
from messina.backup.repository.drafts import Draft
from messina.backup.repository.manifest import LocalSnapshot
from messina.clients.scylla.cql import Cql
from messina.config.backup import BackupSettings
from messina.core.errors import MessinaError


def snapshot_cluster(leader: Leader, cql: Cql, settings: BackupSettings) -> Draft:
    before = read_catalog(cql).without_scratch()
    nodes, failures = leader.survey(before)
    if not nodes:
        raise combine(failures)
    leader.tell(f"Taking a snapshot of {len(before.tables)} table(s) on {len(nodes)} node(s)")
    seen_before = {name: _sample(cql, table) for name, table in before.tables.items()}
    backup_id = new_id()
    order = TakeSnapshot(
        owner=backup_id,
        tag=f"snapshot_{now().astimezone():%Y%m%d}",  # the local date, like cron's hour
        tables=tuple(table.ref for table in before.tables.values()),
        views=tuple(view for table in before.tables.values() for view in table.views),
    )
    if settings.consistency == "paused":
        # Or writers would wait while the snapshot flushes. What fails here fails there too.
        keyspaces = tuple({table.keyspace: None for table in order.tables})
        leader.ask(dict.fromkeys(nodes, Flush(keyspaces=keyspaces)))
    with tablets_held(leader, nodes):
        orders = dict.fromkeys(nodes, order)
        instant, taken = bounded(settings, leader.lock, cql, lambda: leader.ask(orders))
    failures |= taken.failures
    if not taken.results:
        raise combine(failures)
    # Whoever can read a bucket that is not encrypted should not get the roles' hashes.
    is_encrypted = leader.lock.repository.keyring.is_encrypted
    catalog = _catalog_after(cql, before, with_passwords=is_encrypted)
    lasting = {
        name: tuple(sorted(seen_before[name] & _sample(cql, table)))
        for name, table in catalog.tables.items()
    }
    return Draft(
        id=backup_id,
        instant=instant,
        catalog=catalog.model_copy(update={"witnesses": lasting}),
        snapshots={host: LocalSnapshot.model_validate(r) for host, r in taken.results.items()},
        scylla_versions={host: health.scylla_version for host, health in nodes.items()},
        missing={host: str(error) for host, error in failures.items()},
    )


def _catalog_after(cql: Cql, before: Catalog, *, with_passwords: bool) -> Catalog:
    """The later schema is the one to keep: it knows each column that the files can hold."""
    after = read_catalog(cql, with_passwords=with_passwords).without_scratch()
    described = {f"{row.keyspace}.{row.name}" for row in after.statements if row.type == "table"}
    for name, table in before.tables.items():
        if name not in described or name not in after.tables or after.tables[name].ref != table.ref:
            raise MessinaError(f"{name} was dropped during the snapshot", "Back up again.")
    if after.nodes.keys() != before.nodes.keys():
        raise MessinaError("A node joined or left during the snapshot", "Back up again.")
    return after.model_copy(update={"tables": {name: after.tables[name] for name in before.tables}})


def _sample(cql: Cql, table: CatalogTable) -> set[int]:
    try:
        return sampled_partitions.sample(cql, table)
    except MessinaError:
        return set()  # a table that cannot be read at QUORUM needs its backup all the more
