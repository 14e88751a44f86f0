"""The named checks of a running installation. None changes anything."""

import time
from collections.abc import Iterator, Sequence
from functools import partial

from messina.backup.cluster.describe import check_cluster_name, read_catalog
from messina.clients.scylla.cdc import logs_everything, read_cdc_options
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.keyspaces import read_tablet_keyspaces
from messina.clients.scylla.release import Release, read_release
from messina.clients.scylla.schema import read_table
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.core.errors import MessinaError
from messina.health.doctor import backup_checks, expiry, history_checks, host_checks, table_checks
from messina.health.doctor.check import Check
from messina.health.doctor.verdicts import judge, of_error
from messina.health.readings.asking import Source
from messina.health.status import EVERYTHING, PIPELINE, SERVICES, Observer, Picture
from messina.model.names import spell
from messina.pipeline.state.migrate import database

_PATIENCE_SECONDS = 30


def examine(settings: Settings, spelling: str | None, *, deep: bool) -> list[Check]:
    """With a table named, backups and hosts are left out."""
    tables = settings.select_tables(spelling)
    if not settings.scylla:
        need(settings.postgres, "postgres")
    observer = Observer(settings, tables, PIPELINE if spelling else EVERYTHING)
    source = Source("ScyllaDB", partial(_of_source, settings, tables))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    source.ask()
    observer.ask()
    picture, of_source = observer.picture(deadline), source.answer(deadline)
    if isinstance(of_source, MessinaError):
        of_source = [of_error("answers", "ScyllaDB", of_source)]
    return [
        *host_checks.check(picture.hosts),
        *_of_services(picture),
        *of_source,
        *(found for table in tables for found in table_checks.check(settings, table, picture)),
        *(_of_integrity(settings, tables, deep=deep) if picture.replicas else ()),
        *(backup_checks.check(settings, picture) if picture.backups else ()),
    ]


def _of_services(picture: Picture) -> Iterator[Check]:
    for section, failure in picture.failures.items():
        yield of_error("answers", SERVICES[section], failure)
    if picture.stream:
        behind = ", ".join(picture.stream.under_replicated)
        problem = behind and f"These topics have a replica that is out of sync: {behind}"
        yield judge("replicas", "Kafka", problem, "Check `systemctl status kafka` on each broker.")
    if picture.replicas:
        yield judge(
            "WAL archive",
            "PostgreSQL",
            "It cannot archive its WAL, so its backups are falling behind"
            * picture.replicas.wal_is_stuck,
            "Run `pgbackrest --stanza=messina check` there, as postgres.",
        )


def _of_source(settings: Settings, tables: Sequence[TableSettings]) -> list[Check]:
    if not settings.scylla:
        return []
    with Cql(settings.scylla) as cql:
        checks = list(of_cluster(cql, settings))
        checks += [_of_log(cql, table) for table in tables]
        names = [table.name for table in tables]
        if settings.backup and not names:
            names = [table.ref.name for table in read_catalog(cql).tables.values()]
        return [*checks, *expiry.check(cql, names)]


def of_cluster(cql: Cql, settings: Settings) -> Iterator[Check]:
    yield of_error("answers", "ScyllaDB", None)
    # The driver leaves the state of another datacenter's nodes unknown.
    down = ", ".join(h.address for h in cql.cluster.metadata.all_hosts() if h.is_up is False)
    fix = "Check `systemctl status scylla-server` there, and the network to it."
    yield judge("nodes", "ScyllaDB", down and f"No answer from {down}", fix)
    if settings.backup:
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
    except MessinaError as error:
        return of_error("source", table.name, error)
    is_logged = table.is_compared or logs_everything(read_cdc_options(cql, table.name) or {})
    problem = "CDC is off, or logs keys only" * (not is_logged)
    return judge("source", table.name, problem, "Unless a restore is running, run site.yml.")


def _of_integrity(
    settings: Settings, tables: Sequence[TableSettings], *, deep: bool
) -> Iterator[Check]:
    for table in tables:
        try:
            with database(settings) as db:
                yield from history_checks.check(db, table.name, deep=deep)
        except MessinaError as error:
            yield of_error("tables exist", table.name, error)
