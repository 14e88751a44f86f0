"""Filling an empty table from downloaded files and archived events."""

from collections.abc import Mapping, Sequence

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
from messina.recovery.table import space
from messina.recovery.table.orders import Compact, LoadFiles, Repair, Staged
from messina.recovery.table.plan import Plan


def load(
    leader: Leader,
    plan: Plan,
    table: CatalogTable,
    staged: Mapping[str, Staged],
    load_id: str,
) -> None:
    # Each row is in several nodes' files. Sending each copy to one replica, and repairing,
    # moves far less than sending each copy to all.
    source, lists = plan.request.source.dotted, plan.file_lists()
    is_tight = any(way.in_rounds for way in staged.values())
    merges = is_tight and any(of.in_rounds < of.unmerged for of in plan.growth().values())
    rounds = space.ROUNDS if merges else 1
    for number in range(rounds):
        part = f", round {number + 1} of {rounds}" if merges else ""
        leader.tell(f"Loading {plan.request.target}{part}")
        orders = {
            host: LoadFiles(
                source=source,
                file_lists=lists[host],
                snapshot=plan.safety_files.get(host),
                load=load_id,
                archive=plan.holder.month,
                origin=plan.request.origin,
                target=table.ref,
                primary_only=plan.needs_repair,
                is_kept=source in way.kept,
                batch_bytes=way.batch_bytes,
                round=number,
                rounds=rounds,
            )
            for host, way in staged.items()
        }
        leader.ask(orders).from_all()
        if merges:
            leader.tell(f"Compacting {plan.request.target}, since space is short")
            leader.ask(dict.fromkeys(staged, Compact(table=table.ref))).from_all()
    if plan.needs_repair:
        repair(leader, sorted(staged), table)


def read_back(cql: Cql, plan: Plan, table: CatalogTable) -> int:
    """Return how many of the backup's sampled partitions were looked for."""
    tokens = plan.saved.witnesses.get(plan.request.source.dotted, ())
    absent = sampled_partitions.absent(cql, table, tokens)
    # A partition may have had nothing but the columns that are left out.
    if absent and (len(absent) == len(tokens) or not plan.request.without_columns):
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
