"""The exporter's metrics. docs/monitoring.md lists them for people."""

import time
from collections.abc import Iterator

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from messina.config.settings import Settings
from messina.health.readings.host import Host
from messina.health.readings.replicas import Replicas, ReplicaState
from messina.health.readings.stream import Stream
from messina.health.status import Status
from messina.model.dead_letter import QUARANTINE, SINK_QUEUE, SOURCE_QUEUE
from messina.pipeline.promote.watermark import usual_lag

MEANINGS = {
    "build_info": "The version of Messina on the host",
    "service_up": "1 if the service answered a real request from this host",
    "unit_active": "1 if a unit that should be running is",
    "job_failed": "1 if the last run of a scheduled job failed",
    "job_success_age_seconds": "The time since a weekly job last succeeded, or was scheduled",
    "certificate_expiry_timestamp_seconds": "When a certificate, or one in its chain, expires",
    "disk_used_ratio": "The used share of the file system that holds a service's data",
    "replication_lag_seconds": "The age of the watermark",
    "replication_usual_lag_seconds": "The lag that the table's settings cause",
    "audit_lag_seconds": "The age of the time through which late writes are in the replica",
    "full_audit_lag_seconds": "The audit's lag for writes that were more than minutes late",
    "capture_lag_seconds": "The age of the table's oldest checkpoint",
    "log_ttl_seconds": "How long the CDC log keeps a write, unless for ever",
    "topic_retention_seconds": "How long the topic keeps an event, unless for ever",
    "promoted_events_total": "Events that have reached the replica",
    "backfill_done_ratio": "The share of the token ring that the backfill has read",
    "table_paused": "1 while an operator has paused the table",
    "table_blocked": "1 while a schema change or a refused load holds the table up",
    "table_failing_jobs": "Jobs that are retrying after a failure",
    "connector_running": "1 if the connector and all its tasks are RUNNING",
    "dead_letters": "Events that are set aside, and not yet replayed or discarded",
    "reconciliation_age_seconds": "The time since all rows were compared, or replication began",
    "discrepancies": "Rows that are known to differ",
    "recent_repairs": "Rows that a repair tried to fix in the last 24 hours",
    "failed_repairs": "Rows that still differ after a repair",
    "recent_gaps": "Gaps in history that are open, or were in the last hour",
    "history_verification_age_seconds": "The time since history was last checked, or could be",
    "history_verification_failed": "1 if the last check of history found damage",
    "kafka_under_replicated_topics": "The pipeline's topics that have a replica out of sync",
    "postgres_wal_stuck": "1 if the last try to archive WAL failed",
}


class MetricsPage:
    def __init__(self) -> None:
        self._families: dict[str, GaugeMetricFamily | CounterMetricFamily] = {}

    def add(self, name: str, value: float | None, /, **labels: str) -> None:
        if value is None:
            return
        if name not in self._families:
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            self._families[name] = kind(f"messina_{name}", f"{MEANINGS[name]}.", labels=[*labels])
        self._families[name].add_metric([*labels.values()], value)

    def collect(self) -> Iterator[Metric]:
        yield from self._families.values()

    def encode(self) -> bytes:
        return generate_latest(self)


def add_host(page: MetricsPage, host: Host) -> None:
    page.add("build_info", 1, version=host.version)
    for unit, is_active in host.units.items():
        page.add("unit_active", is_active, unit=unit)
    for job, failed in host.failed_jobs.items():
        page.add("job_failed", failed, name=job)
    for job, at in host.succeeded_at.items():
        page.add("job_success_age_seconds", time.time() - at, name=job)
    for name, expiry in host.certificates.items():
        page.add("certificate_expiry_timestamp_seconds", expiry, certificate=name)
    for path, used in host.disks.items():
        page.add("disk_used_ratio", used, path=path)


def add_pipeline(page: MetricsPage, settings: Settings, status: Status) -> None:
    for service, failure in status.failures.items():
        page.add("service_up", failure is None, service=service)
    for table in settings.tables:
        page.add("replication_usual_lag_seconds", usual_lag(settings, table), table=str(table.name))
    for (name, connector), found in (status.connectors or {}).items():
        running = bool(found and found.running)
        page.add("connector_running", running, table=str(name), connector=connector)


def add_replicas(page: MetricsPage, found: Replicas, age: float) -> None:
    """`age` is that of the reading."""
    page.add("postgres_wal_stuck", found.wal_is_stuck)
    for replica in found.tables.values():
        _add_replica(page, replica, age)
    for name in found.unreadable:
        page.add("table_failing_jobs", 1, table=str(name))


def _add_replica(page: MetricsPage, replica: ReplicaState, age: float) -> None:
    table = replica.table
    page.add(
        "replication_lag_seconds",
        replica.behind_seconds + (age if replica.lag_seconds is not None else 0),
        table=table,
    )
    for name, until in (
        ("audit_lag_seconds", replica.audited_until),
        ("full_audit_lag_seconds", replica.fully_audited_until),
    ):
        page.add(name, time.time() - until.timestamp() if until else None, table=table)
    page.add("promoted_events_total", replica.events_promoted, table=table)
    page.add("backfill_done_ratio", replica.backfill_done, table=table)
    page.add("table_paused", replica.paused_at is not None, table=table)
    page.add("table_blocked", replica.blocked is not None, table=table)
    page.add("table_failing_jobs", len(replica.problems), table=table)
    page.add("failed_repairs", replica.failed_repairs, table=table)
    page.add("recent_gaps", replica.recent_gaps, table=table)
    unverified = time.time() - replica.unverified_since.timestamp()
    page.add("history_verification_age_seconds", unverified, table=table)
    is_damaged = bool(replica.verification and replica.verification.problems)
    page.add("history_verification_failed", is_damaged, table=table)
    compared = replica.reconciled_at or replica.replicated_since
    page.add("reconciliation_age_seconds", time.time() - compared.timestamp(), table=table)
    # With zeros, since a series that comes and goes makes no graph.
    for queue in (SOURCE_QUEUE, SINK_QUEUE, QUARANTINE):
        page.add("dead_letters", replica.dead_letters.get(queue, 0), table=table, queue=queue)
    for kind in ("missing", "mismatch", "extra"):
        page.add("discrepancies", replica.differences.get(kind, 0), table=table, type=kind)
    for result in ("success", "failure"):
        page.add("recent_repairs", replica.repairs_today.get(result, 0), table=table, result=result)


def add_stream(page: MetricsPage, stream: Stream, age: float) -> None:
    page.add("kafka_under_replicated_topics", len(stream.under_replicated))
    for name, flow in stream.flows.items():
        if flow.capture_lag_seconds is not None:
            page.add("capture_lag_seconds", flow.capture_lag_seconds + age, table=str(name))
        page.add("log_ttl_seconds", flow.log_ttl or None, table=str(name))
        page.add("topic_retention_seconds", flow.retention_seconds, table=str(name))
