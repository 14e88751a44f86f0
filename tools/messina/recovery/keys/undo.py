"""Undo a mistake under some keys, as new writes, while the table's writers carry on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from messina.backup.cluster.connection import Cluster
from messina.backup.cluster.describe import read_catalog
from messina.backup.cluster.leader import Leader
from messina.backup.repository.catalog import ScratchTable
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.schema import read_table
from messina.core.errors import InconclusiveError, MessinaError
from messina.model import clock
from messina.model.table import Table
from messina.recovery.keys.mistakes import ChosenKeys, Mistakes, find_mistakes
from messina.recovery.keys.own_stamps import OwnStamps
from messina.recovery.keys.write_back import WriteBack
from messina.recovery.replay import timeline
from messina.recovery.replay.apply import apply_events
from messina.recovery.table import scratch
from messina.recovery.table.archive_wait import await_events
from messina.recovery.table.plan import Plan, make_plans
from messina.recovery.table.point import Point, latest_point
from messina.recovery.table.request import Request

_MOST_ROUNDS = 8
_COPIES: tuple[ScratchTable, ...] = ("messina_scratch_undone", "messina_scratch_present")


def describe(cluster: Cluster, plan: Plan) -> dict[str, Any]:
    request, name = plan.request, plan.request.source
    if not (plan.existing and plan.existing.cdc):
        raise MessinaError(
            f"{name} is gone, or has CDC off, so its later writes cannot be told",
            "Restore the whole table, or restore beside it with recovery_into (--into).",
        )
    keys = ChosenKeys(read_table(cluster.cql, name), request.keys)
    if request.mistake_until:
        mistake = f"every write to them up to {request.mistake_until.isoformat()}"
    else:
        mistake = "each one's first delete after that"
    table = plan.describe() | {
        "keys": len(keys.values),
        "later_writes": 0,
        "steps": [
            f"Download and verify {plan.size:,} bytes, and load them into two scratch tables",
            f"Replay all archived writes to the keys into both copies, in one without {mistake}",
            f"Write what differs to {name}, until the copies agree",
            "Drop the scratch tables",
        ],
    }
    return table | {"tables": [table], "skipped": []}


def apply(cluster: Cluster, leader: Leader, request: Request) -> dict[str, Any]:
    name, cql = request.source, cluster.cql
    moment, live = clock.now(), read_catalog(cql)
    await_events(leader, cluster.settings, [name], live.tables)
    [plan] = make_plans(cluster.repository, live, request, dry_run=False)
    planned, table = describe(cluster, plan), read_table(cql, name)
    keys, present = ChosenKeys(table, request.keys), _present(cluster, plan, moment)
    later = timeline.later_than(present.route.stretches, plan.point.route.reached)
    events = [event for _, event in keys.events(present.index, later)]
    mistakes = find_mistakes(keys, events, request.mistake_until)

    with scratch.copies(leader, cql, name, plan.manifest.id, _COPIES) as plans:
        copies = [scratch.shaped_like(cql, copy, table) for copy in plans]
        tables = [replace(copies[0], name=name), *copies]
        written, replayed = _converge(cluster, leader, plan, tables, keys, mistakes)
    done = {"mistakes": len(mistakes.ids), "rows_written": written, "events": replayed}
    return (planned | done) | {
        "restored": True,
        "tables": [planned["tables"][0] | done],
        "warnings": planned["warnings"] + mistakes.warnings,
    }


def _converge(
    cluster: Cluster,
    leader: Leader,
    plan: Plan,
    tables: Sequence[Table],
    keys: ChosenKeys,
    mistakes: Mistakes,
) -> tuple[int, int]:
    """Our own writes reach the second copy as any other does. A round that finds the copies
    equal has so read them back, and proves that they hid nobody else's.
    """
    live, right, wrong = tables
    session, asked = RawSession(cluster.cql), plan.request
    ours = OwnStamps(cluster.repository, f"{asked} {sorted(keys.values)} {asked.mistake_until}")
    kinds = [WriteBack(session, tables, ours.new, static=shape.static) for shape in live.shapes]
    written: set[tuple[bytes, ...]] = set()
    horizon = replayed = 0
    for _ in range(_MOST_ROUNDS):
        moment = clock.now()
        await_events(leader, cluster.settings, [live.name], plan.live.tables)
        present = _present(cluster, plan, moment)
        new = timeline.later_than(present.route.stretches, horizon)
        horizon = present.route.reached
        good = (
            (shape, event)
            for shape, event in keys.events(present.index, new)
            if event["correlation_id"] not in mistakes.ids and event["commit_timestamp"] not in ours
        )
        replayed += apply_events(cluster.cql, right, good)
        apply_events(cluster.cql, wrong, keys.events(present.index, new))
        prefixes = keys.values.values()
        mended = {key for kind in kinds for p in prefixes for key in kind.mend(p, horizon)}
        if not mended:
            ours.forget()
            return len(written), replayed
        leader.tell(f"Wrote {len(mended):,} row(s), and will check that no writer raced them")
        written |= mended
    raise InconclusiveError(
        f"{len(written):,} row(s) were put back, but writers kept changing the same values",
        "Pause the writers of those keys, and run this again.",
    )


def _present(cluster: Cluster, plan: Plan, moment: int) -> Point:
    """The way from the plan's backup to `moment` or beyond."""
    point = latest_point(cluster.repository, plan.manifest, plan.request)
    if point.route.reached < moment:
        raise MessinaError(
            f"The archived events of {plan.request.source} reach only {point.reached.isoformat()},"
            " so a later good write could be lost",
            "`messina status` and `journalctl -u messina-archive` say why. Then run this again.",
        )
    return point
