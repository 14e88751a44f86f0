"""The named checks of a running installation. None leaves anything changed."""

import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from functools import partial

from messina import __version__
from messina.backup.cluster.describe import check_cluster_name, read_catalog
from messina.backup.repository.documents import now
from messina.clients.scylla.cdc import logs_everything, read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.release import Release, read_release
from messina.clients.scylla.schema import NoSuchTableError, read_table, read_tablet_keyspaces
from messina.config.nodes import is_cql_only, takes_backups
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.core.errors import APPLY_TABLES, SITE, MessinaError
from messina.health.doctor import (
    erasure_checks,
    expiry,
    history_checks,
    restore_checks,
    safety_checks,
    store_checks,
    table_checks,
)
from messina.health.doctor.check import (
    OVERDUE_SECONDS,
    Check,
    judge,
    of_error,
    of_verification,
    size,
    span,
)
from messina.health.readings.backups import time_of
from messina.health.readings.host import Host
from messina.health.readings.poller import Poller
from messina.health.status import EVERYTHING, PIPELINE, SERVICES, Status, StatusReader, choose
from messina.health.verification import seal_copies
from messina.model.names import spell
from messina.pipeline.state.migrate import database

_PATIENCE_SECONDS = 30
_BACKUPS = "Backups"
_OLD_BACKUP = timedelta(hours=25)
_ARCHIVE_GRACE = timedelta(minutes=10)
_BACK_UP = "Run `messina backup create`."
_FULL_DISK = 0.9
_RENEW_SECONDS = 30 * 86400
_SKEW_SECONDS = 1


def examine(settings: Settings, spelling: str | None, *, deep: bool) -> list[Check]:
    """With a table named, backups and hosts are left out."""
    tables, stopped = choose(settings, spelling)
    if not settings.scylla:
        need(settings.postgres, "postgres")
    sections = (*PIPELINE, "restores") if spelling else EVERYTHING
    reader = StatusReader(settings, tables, sections, stopped)
    source = Poller("ScyllaDB", partial(_of_source, settings, tables))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    source.ask()
    reader.ask()
    status, of_source = reader.status(deadline), source.answer(deadline)
    if isinstance(of_source, MessinaError):
        of_source = [of_error("answers", "ScyllaDB", of_source)]
    has_store = "backup" in status.failures and not status.failures["backup"]
    checks = [
        *_check_hosts(status.hosts),
        *_of_services(status),
        *of_source,
        *(() if spelling else safety_checks.check(settings)),
        *(found for table in tables for found in table_checks.check(settings, table, status)),
        *map(table_checks.of_stopped, status.replicas.stopped if status.replicas else ()),
        *(_of_integrity(settings, tables, deep=deep) if status.replicas else ()),
        *(_check_backups(settings, status) if status.backups else ()),
        *(store_checks.check(settings) if has_store else ()),
        *(erasure_checks.check(settings) if has_store and status.replicas else ()),
    ]
    return restore_checks.put_first(status.restores, checks)


def _of_services(status: Status) -> Iterator[Check]:
    for section, failure in status.failures.items():
        yield of_error("answers", SERVICES[section], failure)
    if status.stream:
        behind = ", ".join(status.stream.under_replicated)
        problem = behind and f"These topics have a replica that is out of sync: {behind}"
        yield judge("replicas", "Kafka", problem, "Check `systemctl status kafka` on each broker.")
    if status.replicas:
        yield judge(
            "WAL archive",
            "PostgreSQL",
            "PostgreSQL cannot archive its WAL, so its backups are falling behind"
            if status.replicas.wal_is_stuck
            else "",
            "Run `pgbackrest --stanza=messina check` on PostgreSQL's host, as the user postgres.",
        )


def _of_source(settings: Settings, tables: Sequence[TableSettings]) -> list[Check]:
    if not settings.scylla:
        return []
    with Cql(settings.scylla) as cql:
        checks = list(of_cluster(cql, settings))
        checks += [_of_log(cql, table) for table in tables]
        names = [table.name for table in tables]
        if takes_backups(settings) and not names:
            found = read_catalog(cql, needs_roles=False).tables.values()
            names = [table.ref.name for table in found]
        return [*checks, *expiry.check(cql, names)]


def of_cluster(cql: Cql, settings: Settings) -> Iterator[Check]:
    yield of_error("answers", "ScyllaDB", None)
    # The driver leaves the state of another datacenter's nodes unknown.
    down = ", ".join(h.address for h in cql.cluster.metadata.all_hosts() if h.is_up is False)
    fix = (
        "Check that ScyllaDB is running on each of those nodes, and that this host can reach them."
    )
    yield judge("nodes", "ScyllaDB", down and f"No answer from {down}", fix)
    if is_cql_only(settings):
        detail = "left to whoever runs it, since snapshots need the nodes"
        yield Check("backups", "ScyllaDB", ok=True, detail=detail)
    elif settings.backup:
        try:
            check_cluster_name(cql, settings.cluster_name)
        except MessinaError as error:
            yield of_error("cluster name", "ScyllaDB", error)
        if keyspaces := read_tablet_keyspaces(cql):
            yield _of_tablet_loads(read_release(cql), keyspaces)


def _of_tablet_loads(release: Release, keyspaces: Sequence[str]) -> Check:
    fixed = release.tablet_load_fix
    problem = (
        f"ScyllaDB {release} can drop rows that it loads into tablets, so a restore into"
        f" {', '.join(map(spell, keyspaces))} would be refused"
    )
    return judge("tablets", "ScyllaDB", problem if fixed else None, f"Upgrade to {fixed} or later.")


def _of_log(cql: Cql, table: TableSettings) -> Check:
    try:
        read_table(cql, table.name)
    except NoSuchTableError as error:
        plan = shlex.join(["messina", "restore", str(table.name), "--until", "latest", "--dry-run"])
        fix = (
            f"If the table was dropped by mistake, do not create it again: run `{plan}`, and"
            " follow docs/runbook.md#a-table-is-wrong. Otherwise take it out of messina_tables."
        )
        return judge("source", table.name, error.cause, fix)
    except MessinaError as error:
        return of_error("source", table.name, error)
    is_logged = table.is_compared or logs_everything(read_cdc_options(cql, table.name) or {})
    problem = "" if is_logged else "CDC is off, or logs keys only"
    fix = (
        f"{APPLY_TABLES} That switches CDC on. If a restore of the table is unfinished, complete"
        " the restore first."
    )
    return judge("source", table.name, problem, fix)


def _of_integrity(
    settings: Settings, tables: Sequence[TableSettings], *, deep: bool
) -> Iterator[Check]:
    for table in tables:
        try:
            with database(settings) as db:
                yield from history_checks.check(db, table.name, deep=deep)
                yield from seal_copies.checks(settings, db, table.name) if deep else ()
        except MessinaError as error:
            yield of_error("tables exist", table.name, error)


def _check_backups(settings: Settings, status: Status) -> Iterator[Check]:
    found = status.backups
    assert found
    if complete := found.newest_complete:
        age = now() - time_of(complete)
        problem = (
            f"The newest complete backup is {span(age.total_seconds())} old"
            if age > _OLD_BACKUP
            else ""
        )
        yield judge("recent", _BACKUPS, problem, f"Read `messina backup log`. {_BACK_UP}")
    else:
        yield judge(
            "recent", _BACKUPS, "There is no complete backup", _BACK_UP, ok=not found.newest
        )
    yield judge("last run", _BACKUPS, found.failure, _BACK_UP)
    problems = list(found.problems)
    if (newest := found.newest) and newest["status"] != "complete":
        problems.append(f"The newest backup is {newest['status']}: {'; '.join(newest['problems'])}")
    yield judge("whole", _BACKUPS, "; ".join(problems), f"Correct the cause. {_BACK_UP}")
    yield from _of_protection(status)
    if complete:
        hosts = {name: host for name, host in status.hosts.items() if isinstance(host, Host)}
        free = {n: h.data_free_bytes for n, h in hosts.items() if h.data_free_bytes is not None}
        yield from restore_checks.of_space(settings, complete["id"], free)
    if found.drill:
        verdict = found.drill["verdict"]
        problem = f"The last drill's verdict is: {verdict}" if verdict != "passed" else ""
        fix = "Read `messina backup log`, and run `messina drill`."
        yield judge("drill", _BACKUPS, problem, fix, ok=verdict != "failed")
    repair = "See docs/backup.md#damage"
    yield of_verification(_BACKUPS, found.verification, repair, "messina backup verify --deep")
    yield from _of_archive(settings, status)


def _of_protection(status: Status) -> Iterator[Check]:
    """A new table has until the next night's backup. Only a replicated one's age is known."""
    replicas = status.replicas.tables if status.replicas else {}
    overdue = [
        name
        for name in status.unprotected
        if name in replicas and now() - replicas[name].replicated_since > _OLD_BACKUP
    ]
    names = ", ".join(map(str, status.unprotected))
    problem = names and f"These tables are unprotected, as no backup holds them: {names}"
    yield judge("every table", _BACKUPS, problem, _BACK_UP, ok=not overdue)


def _of_archive(settings: Settings, status: Status) -> Iterator[Check]:
    assert status.backups
    interval = timedelta(seconds=need(settings.backup, "backup").event_interval)
    replicas = {r.table: r for r in status.replicas.tables.values()} if status.replicas else {}
    for table, until in status.backups.archived_until.items():
        replica = replicas.get(table)
        reached = until or (replica.replicated_since if replica else None)
        if reached is None or (replica and replica.paused_at):
            continue
        behind = now() - reached
        problem = f"Its events are archived until {span(behind.total_seconds())} ago"
        fix = "Read `journalctl -u messina-archive` on the pipeline hosts."
        yield judge("archive", table, problem if behind > interval + _ARCHIVE_GRACE else "", fix)


def _check_hosts(hosts: Mapping[str, Host | MessinaError]) -> Iterator[Check]:
    for name, host in hosts.items():
        if isinstance(host, MessinaError):
            fix = "Check that the host is up, and `systemctl status messina-exporter` there."
            yield judge("answers", name, host.cause, fix)
        else:
            yield from _of_host(name, host)


def _of_host(name: str, host: Host) -> Iterator[Check]:
    down = [unit for unit, is_active in host.units.items() if not is_active]
    yield judge(
        "services",
        name,
        f"Not running: {', '.join(down)}" if down else host.scylla_problem,
        f"Read `journalctl -u {down[0]}` on that host, and start the service."
        if down
        else "Restart the node.",
    )
    failed = ", ".join(job for job, has_failed in host.failed_jobs.items() if has_failed)
    fix = "Read the job's log with `journalctl -t NAME` on that host, and run the job again."
    yield judge("scheduled jobs", name, failed and f"The last run failed: {failed}", fix)
    if host.succeeded_at:
        ages = {job: time.time() - at for job, at in host.succeeded_at.items()}
        late = (f"{job} for {span(age)}" for job, age in ages.items() if age > OVERDUE_SECONDS)
        overdue = ", ".join(late)
        yield judge("weekly jobs", name, overdue and f"No success of {overdue}", fix)

    full = ", ".join(
        f"{path} is {used:.0%} full" for path, used in host.disks.items() if used > _FULL_DISK
    )
    if full and host.snapshot_bytes:
        full += f", and snapshots hold {size(host.snapshot_bytes)}"
    yield judge(
        "disks", name, full, "Add space. On a node, `nodetool listsnapshots` may free some."
    )

    soon = time.time() + _RENEW_SECONDS
    ending = ", ".join(holder for holder, expiry in host.certificates.items() if expiry < soon)
    problem = ending and f"These certificates are missing, or expire within 30 days: {ending}"
    yield judge(
        "certificates",
        name,
        problem,
        f"Run {SITE}, which renews the certificates that Messina issued. To renew the authority"
        " (`ca`), see docs/security.md.",
    )

    if host.slow_scans:
        problem = f"Comparisons run in plain Python, as {host.slow_scans}"
        fix = (
            "Such comparisons are several times slower. Set pipeline_compiled to true, and run"
            f" {SITE}."
        )
        yield judge("compiled scans", name, problem, fix, ok=True)

    problem = f"The host has Messina {host.version}, and this machine has {__version__}"
    yield judge(
        "version", name, problem if host.version != __version__ else "", f"Run {SITE}.", ok=True
    )
    problem = f"Its clock is {host.clock:+.1f} s from this machine's"
    fix = "Run NTP on both machines. Restores and history go by these clocks."
    yield judge("clock", name, problem if abs(host.clock) > _SKEW_SECONDS else "", fix)
