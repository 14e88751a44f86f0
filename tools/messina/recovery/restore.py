"""Restore a table or a keyspace, bring the replicas in line, and back the result up."""

from collections.abc import Sequence
from typing import Any

from messina.backup.cluster import following
from messina.backup.cluster.connection import Cluster, quiet
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader, Tell
from messina.backup.create.run import back_up
from messina.backup.repository import cold
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.schema import read_table
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.recovery.connection import connect
from messina.recovery.keys import undo
from messina.recovery.report import as_lines
from messina.recovery.table import cluster_schema, preparation, sequences
from messina.recovery.table.archive_wait import await_events, usual_lag
from messina.recovery.table.plan import Plan, describe_all, make_plans
from messina.recovery.table.procedure import Procedure, way_back
from messina.recovery.table.replica import RestoredReplica
from messina.recovery.table.request import Request
from messina.recovery.table.writers import WriterWatch


def restore(
    settings: Settings, request: Request, *, dry_run: bool = False, tell: Tell = quiet
) -> dict[str, Any]:
    """Return the plan and, unless this is a dry run, what came of it."""
    with connect(settings) as cluster:
        repository = cluster.repository
        joins = not (dry_run or request.keys)
        if joins and (run := following.join(repository, str(request), tell)):
            return {"restored": True, "joined": str(run), "summary": run.summary}
        # A request that will be refused should not wait for the lock first.
        live, lag = read_catalog(cluster.cql), usual_lag(settings)
        plans = make_plans(repository, live, request, dry_run=dry_run, expected_lag=lag)
        if request.keys:
            planned = undo.describe(cluster, plans[0])
        if dry_run:
            return (planned if request.keys else describe_all(plans)) | {"restored": False}
        for plan in plans:
            if plan.holder.month:  # before the lock, which would keep backups out for hours
                cold.thaw(plan.holder, plan.pieces(), cluster.backup.time_limit, tell)
        with cluster.leading(str(request), tell) as leader:
            preparation.require_every_node(leader, live)
            if request.keys:
                result = undo.apply(cluster, leader, request)
            else:
                result = _apply(cluster, leader, request, plans)
            leader.lock.note(summary=tuple(as_lines(result)))
            return result


def _apply(
    cluster: Cluster, leader: Leader, request: Request, foreseen: Sequence[Plan]
) -> dict[str, Any]:
    live, existing = foreseen[0].live, [plan.existing.ref for plan in foreseen if plan.existing]
    writers = WriterWatch(leader, live.nodes, [] if request.ignore_writers else existing)
    if request.replays or request.in_place:
        await_events(leader, cluster.settings, [p.request.source for p in foreseen], live.tables)
    writers.check()
    plans = make_plans(cluster.repository, read_catalog(cluster.cql), request, dry_run=False)
    planned = describe_all(plans)
    preparation.stage(leader, plans)
    procedures = [Procedure(leader, cluster.cql, plan) for plan in plans]
    # The pipeline learns the addresses of a new cluster only afterwards.
    replicas = [
        RestoredReplica(cluster, leader, plan, is_cut_off=request.is_cluster) for plan in plans
    ]
    for replica in replicas:
        replica.drain()
    preparation.await_repairs(leader, live, [table.name.dotted for table in existing])
    writers.check()

    def complete_schema(kinds: Sequence[str]) -> list[str]:
        if not request.is_cluster:
            return []
        rows = cluster_schema.missing(plans[0].saved, read_catalog(cluster.cql), kinds)
        return cluster_schema.create(cluster.cql, rows)

    warnings = [*planned["warnings"], *writers.warnings, *complete_schema(cluster_schema.ROLES)]
    created: set[str] = set()
    for procedure, replica in zip(procedures, replicas, strict=True):
        procedure.begin()
        procedure.replace(created, replica.announce_truncation)
    warnings += complete_schema(cluster_schema.THE_REST)
    outcomes = [_outcome(cluster, procedure) for procedure in procedures]
    for procedure, replica, outcome in zip(procedures, replicas, outcomes, strict=True):
        replica.realign()
        procedure.finish()
        outcome["undone"] = procedure.record.undone()

    for procedure, replica in zip(procedures, replicas, strict=True):
        warnings += procedure.warnings + replica.warnings
    warnings += preparation.discard_staged(leader, live)
    try:
        fresh_backup = back_up(cluster, leader).id
    except MessinaError as error:
        fresh_backup = None
        warnings.append(f"The restore is done, but the fresh backup failed. {error}")
    tables = [one | other for one, other in zip(planned["tables"], outcomes, strict=True)]
    done = {"restored": True, "tables": tables, "fresh_backup": fresh_backup, "warnings": warnings}
    return planned | (outcomes[0] if len(outcomes) == 1 else {}) | done


def _outcome(cluster: Cluster, procedure: Procedure) -> dict[str, Any]:
    return {
        "later_writes": procedure.record.discarded_writes,
        "partitions_checked": procedure.partitions_checked,
        "safety_snapshots": procedure.record.safety_snapshots,
        "way_back": way_back(procedure.record),
        "sequence_gaps": _sequence_gaps(cluster, procedure),
    }


def _sequence_gaps(cluster: Cluster, procedure: Procedure) -> dict[str, Any] | None:
    request = procedure.plan.request
    listed = cluster.settings.find_table(request.source)
    if not (listed and (column := listed.sequence_column)):
        return None
    table = read_table(cluster.cql, request.target)
    if not sequences.can_have_gaps(table, column):
        procedure.warnings.append(f"{column} was not checked for gaps: it is no whole number.")
        return None
    procedure.leader.tell(f"Checking {column} for gaps")
    gaps = sequences.report_gaps(RawSession(cluster.cql), table, column)
    if gaps["count"]:
        procedure.warnings.append(f"{table.name} has {gaps['count']:,} gap(s) in {column}.")
    return gaps
