"""Keeping each reconciliation and repair by its id, with no value from a row."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import psycopg

from messina.clients.postgres.connection import Connection
from messina.core.errors import ExitStatus, InconclusiveError, MessinaError, UnavailableError
from messina.model import clock
from messina.model.evidence import Entry
from messina.pipeline.reconcile.access import Access
from messina.pipeline.reconcile.copy import Copy
from messina.pipeline.reconcile.report import Repaired, Report
from messina.pipeline.reconcile.scope import Scope
from messina.pipeline.state import evidence, migrate

_SUBJECT = (
    *("target", "scope", "run_id", "resumed", "cluster", "nodes", "database", "consistency"),
    *("compared_columns", "ignored_columns", "soft_delete", "watermark", "last_watermark"),
)
_COUNTS = ("rows_checked", "target_rows", "missing", "mismatch", "extra", "in_flight", "healed")
_REPAIRED = ("inserted", "updated", "deleted", "healed", "skipped", "failed")


class Record:
    """Fills in who made a report, of what, and when."""

    def __init__(self, db: Connection, access: Access, report: Report) -> None:
        self._db, self.report = db, report
        self._entry = entry = Entry.begin("reconciliation", report.table)
        self._has_begun = self._is_foreign = False
        report.id, report.started_at = entry.id, entry.started_at
        report.operator, report.host, report.version = entry.operator, entry.host, entry.version
        source = access.cql.cluster.metadata
        report.cluster, report.consistency = source.cluster_name, access.consistency
        report.nodes = sorted(str(node.address) for node in source.all_hosts())
        report.database = f"{db.info.host}:{db.info.port}/{db.info.dbname}"

    def begin(self, copy: Copy) -> None:
        """From here on, a kill leaves it on record as unfinished."""
        report, table = self.report, copy.table
        report.target = copy.target or copy.mirrors[0].relation.replace('"', "")
        compared = {column.name for mirror in copy.mirrors for column in mirror.shape.columns}
        known = dict.fromkeys(column.name for column in (*table.columns, *table.excluded))
        report.compared_columns = [name for name in known if name in compared]
        report.ignored_columns = [name for name in known if name not in compared]
        report.soft_delete = copy.soft_delete
        report.watermark, self._is_foreign = copy.watermark(), bool(copy.target)
        evidence.save(self._db, replace(self._entry, details=self._details(_SUBJECT)))
        self._has_begun = True

    @contextmanager
    def kept(self) -> Iterator[None]:
        try:
            yield
        except (MessinaError, psycopg.Error) as error:
            is_open = isinstance(error, InconclusiveError)
            # A mistyped name or key is no attempt. A pipeline that stands still is.
            if self._has_begun or is_open or isinstance(error, UnavailableError):
                with suppress(psycopg.Error):
                    if migrate.is_current(self._db):
                        self._end("inconclusive" if is_open else "could not be checked")
            raise
        self._end(self.report.verdict, *_COUNTS, "columns")

    def _end(self, result: str, *found: str) -> None:
        self.report.ended_at = ended = _now()
        details = self._details((*_SUBJECT, *found))
        if "columns" in details:
            details["mismatches_by_column"] = details.pop("columns")
        evidence.save(
            self._db, replace(self._entry, result=result, ended_at=ended, details=details)
        )

    def _details(self, names: tuple[str, ...]) -> dict[str, Any]:
        values = {name: getattr(self.report, name) for name in names}
        values["is_foreign"] = self._is_foreign
        return {n: v.isoformat() if isinstance(v, datetime) else v for n, v in values.items()}


def keep_repair(copy: Copy, scope: Scope, repair: Callable[[], Repaired]) -> Repaired:
    entry = Entry.begin("repair", str(copy.name))
    entry = replace(entry, details={"target": copy.target, "scope": str(scope)})
    evidence.save(copy.db, entry)

    def end(status: ExitStatus, failure: str, **counts: int) -> None:
        result = {ExitStatus.OK: "done", ExitStatus.INCONCLUSIVE: "inconclusive"}.get(
            status, failure
        )
        details = {**entry.details, **counts}
        evidence.save(copy.db, replace(entry, result=result, ended_at=_now(), details=details))

    try:
        done = repair()
    except MessinaError as error:
        with suppress(psycopg.Error):
            end(error.exit_status, "failed")
        raise
    counts = {name: getattr(done, name) for name in _REPAIRED}
    end(done.exit_status, "refused" if done.refused else "failed", **counts)
    return done


def _now() -> datetime:
    return clock.as_datetime(clock.now())
