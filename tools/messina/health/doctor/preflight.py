"""Whether someone's own services are fit for Messina. It only reads."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

from messina.backup.unfinished import UnfinishedRestore
from messina.clients.kafka import topics
from messina.clients.kafka.client import connect_admin
from messina.clients.postgres.connection import connect
from messina.clients.scylla import grants
from messina.clients.scylla.cdc import (
    Generations,
    check_cdc_options,
    logs_everything,
    read_cdc_options,
    refused_writes,
)
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.raw import RawSession
from messina.clients.scylla.release import read_release
from messina.clients.scylla.rows import token_values
from messina.clients.scylla.schema import read_default_ttl, read_table
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.core.errors import SITE, MessinaError
from messina.health.doctor import expiry, restore_checks, safety_checks
from messina.health.doctor.check import Check, judge, of_error, size, span
from messina.health.doctor.run import of_cluster
from messina.health.readings import backups
from messina.health.readings.poller import Poller
from messina.health.status import SERVICES, ask_registry
from messina.model.names import quote
from messina.model.row_keys import split_ring
from messina.model.table import Table
from messina.pipeline.schema.limits import check_loggable, check_relayable, check_replicable

_OLDEST_POSTGRES = 15
_SPARE_CONNECTIONS = 40
_SECONDS, _SECONDS_PER_TABLE = 45, 30
_RANGES, _ROWS_PER_RANGE = 32, 300
# PostgreSQL has each row in the replica, the history and the journal, with their indexes.
_COPIES, _OVERHEAD_BYTES = 3, 700
_PROMOTED_PER_SECOND = 20_000
"""About what two cores manage."""


@dataclass(frozen=True)
class _Estimate:
    rows: int
    row_bytes: float
    is_rough: bool
    """Its partitions are so wide that a sample meets few of them."""

    @property
    def postgres_bytes(self) -> float:
        return self.rows * (_COPIES * self.row_bytes + _OVERHEAD_BYTES)


def _estimate_size(session: RawSession, table: Table) -> _Estimate:
    """Tokens are spread evenly, so how far a sample gets into its range gives the rest."""
    token = f"token({', '.join(quote(column.name) for column in table.partition_key)})"
    columns = ", ".join(quote(column.name) for column in table.columns)
    query = session.prepare(
        f"SELECT {token}, {columns} FROM {table.name.cql} WHERE {token} >= ? AND {token} <= ?"
        f" LIMIT {_ROWS_PER_RANGE}",
        _ROWS_PER_RANGE,
    )
    rows = content = covered = 0
    is_rough = False
    for first, last in split_ring(_RANGES):
        bounds = token_values(first, last)
        tokens = []
        for own, *cells in islice(chain.from_iterable(query.pages(bounds)), _ROWS_PER_RANGE):
            tokens.append(int.from_bytes(own or b"", "big", signed=True))
            content += sum(len(cell) for cell in cells if cell)
        is_cut = len(tokens) == _ROWS_PER_RANGE
        is_rough |= is_cut and len(set(tokens)) < 10
        rows += len(tokens)
        covered += (tokens[-1] if is_cut else last) - first + 1
    return _Estimate(round(rows * 2**64 / covered), content / max(rows, 1), is_rough)


def examine(settings: Settings, spelling: str | None) -> list[Check]:
    need(settings.scylla, "scylla")
    tables = settings.select_tables(spelling)
    restores: list[UnfinishedRestore] = []
    looks: dict[str, Callable[[], object]] = {
        "postgres": partial(_of_postgres, settings),
        "kafka": partial(_of_kafka, settings),
        "registry": partial(ask_registry, settings),
        "backup": partial(_of_repository, settings, restores),
    }
    sources = [Poller[object]("ScyllaDB", partial(_of_scylla, settings, tables))]
    sources += [Poller(SERVICES[s], look) for s, look in looks.items() if getattr(settings, s)]
    for source in sources:
        source.ask()
    deadline = time.monotonic() + _SECONDS + _SECONDS_PER_TABLE * len(tables)
    checks: list[Check] = []
    for source in sources:
        found = source.answer(deadline)
        failure = found if isinstance(found, MessinaError) else None
        checks += found if isinstance(found, list) else [of_error("answers", source.name, failure)]
    return restore_checks.put_first(restores, checks + safety_checks.check(settings))


def _of_repository(settings: Settings, restores: list[UnfinishedRestore]) -> None:
    restores += backups.read_unfinished(settings)
    backups.read(settings)


def _of_scylla(settings: Settings, tables: Sequence[TableSettings]) -> list[Check]:
    with Cql(need(settings.scylla, "scylla")) as cql:
        release = read_release(cql)
        problem = None if release.is_supported else "Messina needs 6.2, or 2025.1 or later"
        version = judge(f"version {release}", "ScyllaDB", problem, "Upgrade ScyllaDB first.")
        if problem:
            return [version]
        checks = [*of_cluster(cql, settings), version]
        for table in tables:
            try:
                checks.extend(_of_table(settings, cql, table))
            except MessinaError as error:
                checks.append(of_error("can be replicated", table.name, error))
        return [*checks, *expiry.check(cql, [table.name for table in tables])]


def _of_table(settings: Settings, cql: Cql, declared: TableSettings) -> Iterator[Check]:
    name = declared.name
    table = declared.column_filter.apply(read_table(cql, name))
    check_replicable(table)
    if not declared.is_compared:
        check_loggable(table)
    if declared.capture == "connector":
        check_relayable(table, read_default_ttl(cql, name))
    options = read_cdc_options(cql, name) or {}
    if (wanted := declared.cdc_options(options)) != options:
        check_cdc_options(cql, name, wanted)
    yield of_error("can be replicated", name, None)
    if refused := grants.refused(cql, grants.needed(cql, [declared])):
        problem = f"The login cannot read {', '.join(map(str, refused))}"
        statements = " ".join(grants.grant(cql.user or "", each.cql) for each in refused)
        yield judge("grants", name, problem, f"As a superuser, run: {statements}")
        return
    found = _estimate_size(RawSession(cql), table)
    if logs_everything(options):
        Generations(cql, name).at(0)
    yield of_error("grants", name, None)
    yield judge(
        "CDC",
        name,
        "Its CDC options are not yet those that Messina needs" if wanted != options else None,
        f"Run {SITE}, which sets them, or prints the CQL for a cluster that it does not manage."
        + ("" if options.get("enabled") == "true" else f" {refused_writes(name)}"),
        ok=True,
    )
    rate = min(settings.backfill.max_rows_per_second, _PROMOTED_PER_SECOND)
    told = (
        f"{'very roughly' if found.is_rough else 'about'} {found.rows:,} rows,"
        f" {size(found.postgres_bytes)} in PostgreSQL, a backfill of {span(found.rows / rate)}"
    )
    yield Check("size", str(name), ok=True, detail=told)


def _of_postgres(settings: Settings) -> list[Check]:
    with connect(need(settings.postgres, "postgres")) as db:
        ((version, grant, may_create, is_standby, encoding, connections),) = db.execute(
            """SELECT current_setting('server_version_num')::integer / 10000,
                format('GRANT CREATE, TEMPORARY ON DATABASE %I TO %I;', current_database(), user),
                has_database_privilege(current_database(), 'CREATE')
                    AND has_database_privilege(current_database(), 'TEMPORARY'),
                pg_is_in_recovery(), current_setting('server_encoding'),
                current_setting('max_connections')::integer"""
        )
    wanted = 2 * len(settings.tables) + _SPARE_CONNECTIONS
    faults = (
        (
            f"version {version}",
            version < _OLDEST_POSTGRES,
            "This version of PostgreSQL is too old",
            "Use PostgreSQL 15 or later.",
        ),
        (
            "grants",
            not may_create,
            "The login cannot create tables",
            f"As the database's owner, run: {grant}",
        ),
        ("writable", is_standby, "The server is a standby", "Name the primary in postgres.dsn."),
        (
            "encoding",
            encoding != "UTF8",
            f"The database's encoding is {encoding}",
            "Make a database in UTF8.",
        ),
        (
            "connections",
            connections < wanted,
            f"max_connections is {connections}",
            f"Raise max_connections to {wanted}.",
        ),
    )
    return [
        judge(name, "PostgreSQL", why if applies else "", fix) for name, applies, why, fix in faults
    ]


def _of_kafka(settings: Settings) -> list[Check]:
    brokers = len(topics.racks(connect_admin(need(settings.kafka, "kafka"))))
    problem = f"With {brokers} broker(s), losing one can lose events" if brokers < 3 else ""
    fix = "Use three brokers, or lower replication_factor in messina_topic_defaults."
    return [of_error("answers", "Kafka", None), judge("brokers", "Kafka", problem, fix, ok=True)]
