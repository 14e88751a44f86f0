"""Whether a table's writes are getting through, and if not, where they stop."""

from collections.abc import Iterator

from messina.clients.kafka.connect import ConnectorStatus
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings
from messina.core.errors import APPLY_TABLES, playbook
from messina.health.doctor.check import Check, judge, of_error, of_verification, span
from messina.health.readings.replicas import ReplicaState
from messina.health.readings.stream import TableStream
from messina.health.status import Status
from messina.pipeline.promote.watermark import usual_lag
from messina.pipeline.state.unlisted import StoppedTable

_LATE_SECONDS = 60


def check(settings: Settings, table: TableSettings, status: Status) -> Iterator[Check]:
    name = table.name
    flow = status.stream.flows.get(name) if status.stream else None
    if flow:
        problem = "" if flow.has_topic else f"Kafka has no topic {flow.topic}"
        yield judge("topic", name, problem, f"Run {playbook('recovery.stream')}.")
    for (owner, connector), found in (status.connectors or {}).items():
        if owner == name:
            yield judge("connector", name, _connector_problem(connector, found), APPLY_TABLES)
    if not status.replicas:
        return
    if error := status.replicas.unreadable.get(name):
        yield of_error("replica", name, error)
        return
    replica = status.replicas.tables[name]
    yield from _of_replica(replica)
    if not (replica.paused_at or replica.blocked):
        yield _of_lag(settings, replica, flow, usual_lag(settings, table) + _LATE_SECONDS)


def of_stopped(table: StoppedTable) -> Check:
    """Leaving the list is someone's choice, so it is only a warning."""
    remove = playbook("remove_table", "-e", f"remove_table={table.table}")
    fix = (
        "Add the table to messina_tables again, or remove its replica, history and topic with"
        f" {remove}."
    )
    if table.is_half_removed:
        fix = f"Run {remove} again."
    problem = f"The table is stopped: {table.state}"
    return judge("listed", table.table, problem, fix, ok=not table.is_half_removed)


def _connector_problem(name: str, status: ConnectorStatus | None) -> str | None:
    if status is None:
        return f"Connect has no connector {name}"
    if status.failures:
        return f"{name} has failed: {status.failures[0]}"
    return None if status.running else f"{name} is {status.state}, with tasks {[*status.tasks]}"


def _of_replica(replica: ReplicaState) -> Iterator[Check]:
    name = replica.table
    fix = (
        "Correct the cause, and each job retries by itself. `journalctl -u 'messina-*'` on the"
        " pipeline hosts has the details."
    )
    yield judge("jobs", name, "; ".join(replica.problems), fix)
    paused = (
        f"The table has been paused since {at:%Y-%m-%d %H:%M} UTC"
        if (at := replica.paused_at)
        else None
    )
    yield judge("not paused", name, paused, f"Run `messina resume {name}`.", ok=True)
    yield judge(
        "not blocked",
        name,
        replica.blocked,
        "Undo the change, or accept it: see docs/operating.md#a-blocked-table.",
    )
    yield judge(
        "dead letters",
        name,
        ", ".join(f"{count:,} in {queue}" for queue, count in replica.dead_letters.items()),
        f"Read `messina dlq list {name}`, then run `messina dlq replay` or `messina dlq discard`.",
    )
    yield judge(
        "differences",
        name,
        ", ".join(f"{count:,} {kind}" for kind, count in replica.differences.items()),
        f"Run `messina repair {name}`.",
    )
    yield judge(
        "every change",
        name,
        "; ".join(map(str, replica.gaps)),
        "Messina reads the table again by itself. The table's as-of function will always refuse"
        " times in that gap.",
        ok=all(gap.closed_at for gap in replica.gaps),
    )
    repair = f"Do what `messina doctor --deep {name}` says"
    yield of_verification(name, replica.verification, repair, f"messina verify-history {name}")


def _of_lag(
    settings: Settings, replica: ReplicaState, flow: TableStream | None, limit: float
) -> Check:
    if replica.behind_seconds <= limit:
        return judge("lag", replica.table, None, "")
    problem = f"The replica is {span(replica.behind_seconds)} behind"
    if replica.topic is None:
        cause, fix = "no load has ended", "Read `journalctl -u messina-scan` on the pipeline hosts."
    elif not settings.kafka:
        cause, fix = (
            "this host has no login to Kafka, which would tell the cause",
            "Run `messina doctor` on a pipeline host.",
        )
    elif flow is None:
        cause, fix = "the cause is unknown while Kafka does not answer", "Bring Kafka back first."
    elif (flow.capture_lag_seconds or replica.behind_seconds) > limit:
        cause, fix = (
            "so is capture",
            "Check that ScyllaDB answers, and read `journalctl -u messina-capture` on the pipeline"
            " hosts.",
        )
    else:
        cause, fix = (
            "its events are in Kafka",
            "Check the table's sink in Kafka Connect, and read `journalctl -u messina-promote` on"
            " the pipeline hosts.",
        )
    if replica.problems:
        fix = "First correct what the check `jobs` reports."
    return judge("lag", replica.table, f"{problem}, and {cause}", fix)
