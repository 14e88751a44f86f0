"""The screen of `messina status`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import typer

from messina.backup.repository.documents import now
from messina.cli.backup_output import restorable, unheld
from messina.cli.common import emit, printable
from messina.cli.table_status import describe, exit_if_incomplete
from messina.core.errors import ExitStatus, MessinaError
from messina.health.doctor.check import size, span
from messina.health.readings.backups import Backups, time_of
from messina.health.readings.host import Host
from messina.health.readings.replicas import ReplicaState
from messina.health.status import Status, left_out
from messina.model.names import TableName


def require_something(status: Status) -> None:
    replicas = status.replicas
    has_replicas = replicas and (replicas.tables or not replicas.unreadable)
    has_hosts = any(isinstance(host, Host) for host in status.hosts.values())
    if not (has_replicas or status.backups or status.restores or has_hosts):
        raise next(iter(_failures(status).values()))


def show(status: Status, *, as_json: bool) -> None:
    hosts = {name: host for name, host in status.hosts.items() if isinstance(host, Host)}
    failures, stopped = _failures(status), status.replicas.stopped if status.replicas else []
    result = {
        "tables": _tables(status),
        "stopped": stopped,
        "backups": status.backups,
        "unfinished_restores": status.restores,
        "unprotected": list(map(str, status.unprotected)),
        "hosts": {name: host.model_dump() for name, host in hosts.items()},
        "unavailable": {name: str(error) for name, error in failures.items()},
    }
    parts: list[Iterable[str]] = [
        _of_tables(status) if status.replicas and (_tables(status) or not stopped) else [],
        [f"{table.table}: stopped; {table.state}" for table in stopped],
        _of_backups(status.backups, status.unprotected) if status.backups else [],
        _of_hosts(status.hosts) if status.hosts else [],
        [f"{name}: {error}" for name, error in failures.items()],
        map(str, status.restores),
    ]
    text = "\n\n".join(filter(None, ("\n".join(map(printable, lines)) for lines in parts)))
    emit(result, text, as_json=as_json)


def exit_if_troubled(status: Status) -> None:
    tables = _tables(status)
    exit_if_incomplete(tables)
    is_interrupted = any(not restore.is_running for restore in status.restores)
    backups = status.backups
    if is_interrupted or (backups and (backups.problems or _is_unsound(backups))):
        raise typer.Exit(ExitStatus.DATA_PROBLEM)
    if _failures(status) or any(t.problems for t in tables) or (backups and backups.failure):
        raise typer.Exit(ExitStatus.INCONCLUSIVE)


def _is_unsound(found: Backups) -> bool:
    return bool(found.newest and found.newest["status"] in ("degraded", "damaged"))


def _tables(status: Status) -> list[ReplicaState]:
    return [*status.replicas.tables.values()] if status.replicas else []


def _failures(status: Status) -> dict[str, MessinaError]:
    unreadable = status.replicas.unreadable if status.replicas else {}
    found = [*status.failures.items(), *status.hosts.items(), *unreadable.items()]
    return {str(name): error for name, error in found if isinstance(error, MessinaError)}


def _of_tables(status: Status) -> Iterator[str]:
    if not (tables := _tables(status)):
        yield "No table is replicated."
        return
    rows = [("TABLE", "LAG", "AUDITED", "RECONCILED", "DIFFERENCES", "DEAD LETTERS")]
    for table in tables:
        lag = "not started" if table.lag_seconds is None else span(table.lag_seconds)
        counts = f"{sum(table.differences.values()):,}", f"{table.set_aside:,}"
        rows.append(
            (table.table, lag, _ago(table.audited_until), _ago(table.reconciled_at), *counts)
        )
    yield from _columns(rows)
    yield from describe(
        [t for t in tables if t.problems or t.paused_at or t.blocked or t.backfill_done < 1]
    )


def _of_backups(found: Backups, unprotected: Sequence[TableName]) -> Iterator[str]:
    rows = [("Backup", _of_backup(found.newest) if found.newest else "none yet")]
    newest = found.newest or {}
    rows += [("Lacking", problem) for problem in newest.get("problems", ()) if _is_unsound(found)]
    rows += [("Warning", warning) for warning in newest.get("warnings", ())]
    if found.newest_complete and found.newest_complete != found.newest:
        rows.append(("Last complete", _of_backup(found.newest_complete)))
    drill = found.drill
    rows.append(
        ("Drill", f"{_ago(drill['started_at'])}, {drill['verdict']}" if drill else "none yet")
    )
    for table, spans in found.restorable_spans.items():
        told = [restorable(last, "%Y-%m-%d %H:%M:%S") + " UTC" for last in spans[-1:]]
        if len(spans) > 1:
            told.append(f"and {len(spans) - 1} earlier span(s)")
        if table not in map(str, unprotected):
            rows.append(
                ("Restorable", f"{table}: {', '.join(told) or 'only as a backup holds it'}")
            )
    if unprotected:
        rows.append(("Unprotected", unheld(list(map(str, unprotected)), left_out(found))))
    rows += [("Last try", found.failure)] if found.failure else []
    rows += [("Running", found.running)] if found.running else []
    yield from _columns([*rows, *(("Problem", problem) for problem in found.problems)])


def _of_backup(backup: dict[str, Any]) -> str:
    if "started_at" not in backup:
        return f"{backup['id']} is {backup['status']}"
    return f"{_ago(time_of(backup))}, {backup['status']}, {size(backup['bytes'])}"


def _of_hosts(hosts: Mapping[str, Host | MessinaError]) -> Iterator[str]:
    rows = [("HOST", "MESSINA", "DISK", "SNAPSHOTS", "SERVICES")]
    for name, host in hosts.items():
        if isinstance(host, MessinaError):
            rows.append((name, "", "", "", "no answer"))
            continue
        trouble = [f"{unit} is down" for unit, is_active in host.units.items() if not is_active]
        trouble += [f"{job} failed" for job, failed in host.failed_jobs.items() if failed]
        told = ", ".join(trouble) or (
            "ScyllaDB is not serving" if host.scylla_problem else "running"
        )
        pinned = "" if host.snapshot_bytes is None else size(host.snapshot_bytes)
        rows.append(
            (name, host.version, f"{max(host.disks.values(), default=0):.0%}", pinned, told)
        )
    yield from _columns(rows)


def _columns(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        yield "  ".join(map(str.ljust, row, widths)).rstrip()


def _ago(moment: datetime | None) -> str:
    return f"{span((now() - moment).total_seconds())} ago" if moment else "never"
