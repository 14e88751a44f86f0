"""This node's file for node_exporter's textfile collector."""

import math
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime

from prometheus_client import Metric, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from pydantic import Field

from messina.backup.cluster.node_state import NodeState
from messina.backup.create import disk, summary
from messina.backup.create.summary import BackupFigures, DrillFigures, Summary
from messina.backup.repository.documents import Document, now
from messina.backup.repository.manifest import Manifest
from messina.backup.repository.repository import Repository
from messina.config.backup import NodeSettings
from messina.core.errors import DataError, MessinaError
from messina.core.files import locked, replace_file
from messina.model.names import TableName

_STATE = "metrics.json"
_LOCK_SECONDS = 30


class _Known(Document, BackupFigures):
    """Kept on the node, so that the age goes on rising while the repository is out of reach."""

    watching_since: datetime = Field(default_factory=now)
    is_running: bool = False
    archived_until: dict[str, datetime] = Field(default_factory=dict)
    protected: dict[str, bool] = Field(default_factory=dict)
    interrupted: dict[str, str] = Field(default_factory=dict)
    """By table, the command that completes its restore."""
    checked_at: datetime | None = None
    pinned_bytes: int = 0
    disk_bytes: int = 0
    disk_usage: float = 0
    failed_at: datetime | None = None
    failures: int = 0
    last_failed_run: str | None = None
    failed_in_run: bool = False
    """The last failure was that run's, and not one before or after it."""
    disk_alerts: int = 0
    last_drill: DrillFigures | None = None
    unverified_since: datetime = Field(default_factory=now)
    verification_failed: bool = False


@dataclass
class Metrics:
    node: NodeSettings
    cluster: str

    def note_backups(self, repository: Repository, archived: Sequence[TableName] = ()) -> None:
        self.note(summary.read(repository, archived))

    def note(self, found: Summary) -> None:
        with self._updating() as changes:
            if found.verified_at:
                changes["unverified_since"] = found.verified_at
                changes["verification_failed"] = found.verification_failed
            known = self._known.archived_until  # an archive that never begins must age too
            ends = {t: end or known.get(t) or now() for t, end in found.archived_until.items()}
            changes |= dict(found.backups) | {
                "archived_until": ends,
                "protected": found.protected,
                "interrupted": found.interrupted,
                "is_running": found.is_running,
                "last_drill": found.drill,
                "checked_at": now(),
            }

    def note_backup(self, newest: Manifest) -> None:
        """At once. Of any but a complete one, the agent's next reading tells."""
        if newest.status != "complete":
            return
        with self._updating() as changes:
            known = self._known
            is_next = known.backed_up_at not in (None, newest.started_at)
            before = known.size if is_next else known.previous_size
            changes |= dict(BackupFigures.of([newest])) | {"previous_size": before}

    def note_failure(self, run_id: str | None, ended_at: datetime | None = None) -> None:
        """The agent and the command may both see a run fail. It counts once."""
        with self._updating() as changes:
            if run_id is None or run_id != self._known.last_failed_run:
                changes["failures"] = self._known.failures + 1
                changes["failed_at"] = ended_at or now()
                changes["failed_in_run"] = run_id is not None
                changes["last_failed_run"] = run_id or self._known.last_failed_run

    def note_disk_alert(self) -> None:
        with self._updating() as changes:
            changes["disk_alerts"] = self._known.disk_alerts + 1

    def refresh(self) -> None:
        found: dict[str, object] = {"pinned_bytes": disk.pinned_by_snapshots(self.node)}
        with suppress(OSError):  # the age must go on rising
            found["disk_bytes"] = shutil.disk_usage(self.node.data_directory).total
            found["disk_usage"] = round(disk.usage(self.node), 3)
        with self._updating() as changes:
            changes |= found

    def collect(self) -> Iterator[Metric]:
        known = self._known
        age = now() - (known.backed_up_at or known.watching_since)
        taken = known.backed_up_at.timestamp() if known.backed_up_at else 0
        previous = (known.size if known.previous_size is None else known.previous_size) / 1e6
        failed = known.failed_at.timestamp() if known.failed_at else 0
        if known.failed_in_run and (known.last_failed_run or "") < known.attempt:
            failed = min(failed, taken)  # it failed only for tables, which have their own alerts
        checked = (known.checked_at or known.watching_since).timestamp()
        drilled = known.last_drill.ended_at if known.last_drill else known.watching_since
        undrilled = (now() - drilled).total_seconds()
        unverified = (now() - known.unverified_since).total_seconds()
        gauge, counter = GaugeMetricFamily, CounterMetricFamily
        for kind, name, value, meaning in (
            (
                gauge,
                "age_hours",
                age.total_seconds() / 3600,
                "The age of the newest backup of every node",
            ),
            (
                gauge,
                "last_success_timestamp_seconds",
                taken,
                "When the newest backup of every node began",
            ),
            (gauge, "size_mb", known.size / 1e6, "The size of the newest backup, on all nodes"),
            (gauge, "previous_size_mb", previous, "The size of the backup before the newest"),
            (gauge, "running", known.is_running, "1 while a backup is under way"),
            (gauge, "degraded", known.is_degraded, "1 if the newest backup lacks a node"),
            (gauge, "last_failure_timestamp_seconds", failed, "When a backup job last failed"),
            (gauge, "checked_timestamp_seconds", checked, "When the agent last read the store"),
            (gauge, "pinned_bytes", known.pinned_bytes, "The disk that only snapshots hold"),
            (gauge, "disk_size_bytes", known.disk_bytes, "The size of the data's file system"),
            (
                gauge,
                "disk_used_ratio",
                known.disk_usage,
                "The used share of the data's file system",
            ),
            (
                gauge,
                "drill_age_seconds",
                undrilled,
                "The time since the last drill, or the agent's start",
            ),
            (
                gauge,
                "verification_age_seconds",
                unverified,
                "The time since a backup's bytes were read",
            ),
            (
                gauge,
                "verification_failed",
                known.verification_failed,
                "1 if the last verification found damage",
            ),
            (counter, "failures", known.failures, "Backup jobs that this node saw fail"),
            (counter, "disk_alerts", known.disk_alerts, "Checks that found the disk too full"),
            *((gauge, f"drill_{n}", v, text) for n, v, text in _of_drill(known.last_drill)),
        ):
            family = kind(f"snapshot_{name}", f"{meaning}.", labels=["cluster"])
            family.add_metric([self.cluster], value)
            yield family
        meaning = "Every earlier write to the table is in the event archive."
        ends = gauge("snapshot_events_timestamp_seconds", meaning, labels=["cluster", "table"])
        for table, end in known.archived_until.items():
            ends.add_metric([self.cluster, table], end.timestamp())
        yield ends
        meaning = "1 if a backup and the archived events lead to the table's latest write."
        restorable = gauge("snapshot_table_restorable", meaning, labels=["cluster", "table"])
        for table, is_so in known.protected.items():
            restorable.add_metric([self.cluster, table], is_so)
        yield restorable
        meaning = "1 for a table whose restore was interrupted. The command completes it."
        waiting = gauge(
            "snapshot_restore_unfinished", meaning, labels=["cluster", "table", "command"]
        )
        for table, command in known.interrupted.items():
            waiting.add_metric([self.cluster, table, command], 1)
        yield waiting
        meaning = "For a table that failed in the newest backup, the age of the newest that has it."
        ages = gauge("snapshot_failed_table_age_hours", meaning, labels=["cluster", "table"])
        for table, at in known.failed_tables.items():
            hours = (now() - at).total_seconds() / 3600 if at else math.inf
            ages.add_metric([self.cluster, table], hours)
        yield ages

    @contextmanager
    def _updating(self) -> Iterator[dict[str, object]]:
        state = NodeState(self.node.state_directory)
        changes: dict[str, object] = {}
        with locked(state.file("metrics.lock"), _LOCK_SECONDS):
            stored = None
            with suppress(DataError):
                stored = state.read(_Known, _STATE)
            self._known = stored or _Known()
            yield changes
            self._known = self._known.model_copy(update=changes)
            if self._known != stored:
                state.write(_STATE, self._known)
            try:
                replace_file(self.node.metrics_file, [generate_latest(self)], 0o644)
            except OSError as error:
                raise MessinaError(
                    f"Cannot write {self.node.metrics_file}: {error.strerror}",
                    "Check node.metrics_file, and its disk.",
                ) from error


def _of_drill(drill: DrillFigures | None) -> list[tuple[str, float, str]]:
    if drill is None:
        return []
    return [
        ("timestamp_seconds", drill.started_at.timestamp(), "When the last drill began"),
        ("passed", drill.passed, "1 if the last drill passed"),
        (
            "critical",
            drill.critical,
            "1 if the last drill found so much wrong that someone should be woken",
        ),
        (
            "recovery_seconds",
            drill.recovery_seconds,
            "How long the last drill took to restore all its tables",
        ),
        (
            "data_loss_seconds",
            drill.data_loss_seconds,
            "The last drill's data loss, for the table that was furthest behind",
        ),
    ]
