"""Filling an empty table from downloaded files and archived events."""

from collections.abc import Sequence

from messina.backup.cluster import sampled_partitions
from messina.backup.cluster.leader import Leader
from messina.backup.cluster.orders import Health, Survey
from messina.backup.repository.catalog import CatalogTable
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.release import Release
from messina.clients.scylla.schema import read_table
from messina.core.errors import DataError
from messina.recovery.replay import columns
from messina.recovery.replay.apply import apply_events
from messina.recovery.replay.archive import read_events
from messina.recovery.table.orders import LoadFiles, Repair
from messina.recovery.table.plan import Plan


def load(leader: Leader, plan: Plan, table: CatalogTable) -> None:
    # Each row is in several nodes' files. Sending each copy to one replica, and repairing,
    # moves far less than sending each copy to all.
    orders = {
        host: LoadFiles(
            source=plan.request.source.dotted,
            file_lists=lists,
            snapshot=plan.safety_files.get(host),
            archive=plan.holder.month,
            target=table.ref,
            primary_only=plan.needs_repair,
        )
        for host, lists in plan.file_lists().items()
    }
    leader.ask(orders).from_all()
    if plan.needs_repair:
        repair(leader, sorted(orders), table)


def read_back(cql: Cql, plan: Plan, table: CatalogTable) -> int:
    """Return how many of the backup's sampled partitions were looked for."""
    tokens = plan.saved.witnesses.get(plan.request.source.dotted, ())
    if absent := sampled_partitions.absent(cql, table, tokens):
        raise DataError(
            f"{len(absent)} of {len(tokens)} partitions that were sampled when the backup "
            f"was taken are not in {table.ref.name} after the load",
            "`journalctl -u scylla-server` on the nodes may say why.",
        )
    return len(tokens)


def replay(leader: Leader, cql: Cql, plan: Plan) -> list[str]:
    """Return warnings."""
    found, name = plan.point.event_summary, plan.request.target
    if not found.events:
        return []
    warnings = columns.add_missing(cql, name, plan.guessed_columns, plan.shared_types)
    table = read_table(cql, name)
    leader.tell(f"Replaying {found.events:,} writes to {name}")
    apply_events(
        cql,
        table,
        read_events(plan.point.index, found.stretches),
        lambda done: leader.tell(f"Replayed {done:,} of {found.events:,} writes"),
        plan.definitions.wanted.drop_times,
    )
    return warnings


def repair(leader: Leader, hosts: Sequence[str], table: CatalogTable) -> None:
    leader.tell(f"Repairing {table.ref.name}")
    health = Health.model_validate(leader.ask({hosts[0]: Survey()}).from_all()[hosts[0]])
    in_one_call = (
        table.ref.keyspace in health.tablet_keyspaces
        and Release.parse(health.scylla_version).repairs_tablets_in_one_call
    )
    order = Repair(table=table.ref, tablets=in_one_call)
    for host in hosts[:1] if order.tablets else hosts:
        leader.ask({host: order}).from_all()
