"""Reconciling and repairing tables, whether Messina fills them or another tool does."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from messina.clients.postgres.connection import Connection, connect
from messina.clients.scylla.cql import Cql, CqlRefusedError
from messina.clients.scylla.schema import read_table
from messina.config.settings import Settings, need
from messina.core.errors import InconclusiveError, MessinaError
from messina.core.files import check_report_is_writable
from messina.model.names import TableName
from messina.pipeline.compare import workers
from messina.pipeline.reconcile import files, record
from messina.pipeline.reconcile import repair as repairing
from messina.pipeline.reconcile.access import Access, Watcher
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.foreign import Against, Foreign
from messina.pipeline.reconcile.repair import Consent
from messina.pipeline.reconcile.replica import Replica
from messina.pipeline.reconcile.report import Repaired, Report, differences
from messina.pipeline.reconcile.run import Reconciler
from messina.pipeline.reconcile.scope import Scope
from messina.pipeline.state import migrate

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ReconcileRequest:
    settings: Settings
    tables: Sequence[TableName]
    scope: Scope = field(default_factory=Scope)
    against: Against | None = None
    timeout: float = 120
    """For each wait for the pipeline."""
    consistency: str = "QUORUM"
    rate: int | None = None
    watch: Watcher = lambda *_: None


@dataclass(frozen=True)
class Output:
    examples: int = 20
    csv: Path | None = None
    html: Path | None = None


def reconcile(
    request: ReconcileRequest,
    output: Output,
    *,
    processes: int | None = None,
    restart: bool = False,
    then_repair: Consent | None = None,
) -> list[Report]:
    """Of several tables, one that cannot be checked does not stop the others."""
    need(request.settings.scylla, "scylla")
    postgres = need(request.settings.postgres, "postgres")
    for path in filter(None, (output.csv, output.html)):
        check_report_is_writable(path)

    def check(report: Report, name: TableName) -> None:
        with connect(postgres) as db:
            with (kept := record.Record(db, access, report)).kept():
                copy = _compare(request, reconciler, db, name, kept, restart=restart)
            report.examples = list(differences(db, report.run_id, output.examples))
            if report.differences:
                _follow_up(access, copy, request.scope, report, then_repair)

    reports = [Report(str(name), scope=str(request.scope)) for name in request.tables]
    with workers.started(processes) as pool, _access(request) as access:
        reconciler = Reconciler(access, postgres, pool)
        for report, name in zip(reports, request.tables, strict=True):
            try:
                check(report, name)
            except InconclusiveError as error:
                report.inconclusive = str(error)
            except MessinaError as error:
                if len(request.tables) == 1:
                    raise
                report.error = str(error)
    for file, write in ((output.csv, files.write_csv), (output.html, files.write_html)):
        if file:
            with connect(postgres) as db:
                write(db, reports, file)
    return reports


def repair(request: ReconcileRequest, consent: Consent) -> Repaired:
    (name,) = request.tables
    postgres = need(request.settings.postgres, "postgres")
    with _access(request) as access, connect(postgres) as db:
        copy = _open(request, db, access.cql, name, as_last_mapped=True)
        return _repair(access, copy, request.scope, consent)


def _follow_up(
    access: Access, copy: Copy, scope: Scope, report: Report, consent: Consent | None
) -> None:
    if consent and not report.inconclusive:
        report.repair = _repair(access, copy, scope, consent)
    else:
        with suppress(InconclusiveError):  # the verdict stands, and `repair` looks again
            report.obstacles = copy.foresee_obstacles(scope)


def _repair(access: Access, copy: Copy, scope: Scope, consent: Consent) -> Repaired:
    scope.prefixes(copy.table)  # a mistyped key is no attempt
    carry_out = partial(repairing.repair, access, copy, scope, consent)
    return carry_out() if consent.dry_run else record.keep_repair(copy, scope, carry_out)


def _compare(
    request: ReconcileRequest,
    reconciler: Reconciler,
    db: Connection,
    name: TableName,
    kept: record.Record,
    *,
    restart: bool,
) -> Copy:
    cql = reconciler.access.cql
    while True:
        copy = _open(request, db, cql, name, as_last_mapped=False)
        try:
            reconciler.reconcile(copy, request.scope, kept, restart=restart)
        except CqlRefusedError:
            read = {column.name for mirror in copy.mirrors for column in mirror.shape.columns}
            if read <= {column.name for column in read_table(cql, name).columns}:
                raise
        else:
            return copy
        _log.warning("A column of %s was dropped meanwhile. Starting over.", name)
        restart = True


@contextmanager
def _access(request: ReconcileRequest) -> Iterator[Access]:
    with Cql(need(request.settings.scylla, "scylla")) as cql:
        yield Access(cql, request.consistency, request.rate, request.watch)


def _open(
    request: ReconcileRequest, db: Connection, cql: Cql, name: TableName, *, as_last_mapped: bool
) -> Copy:
    if request.against:
        return Foreign.open(
            db, read_table(cql, name), request.against, as_last_mapped=as_last_mapped
        )
    migrate.require_current(db)
    return Replica.open(db, cql, request.settings, name, request.timeout)
