"""The scan service: reads ranges, rechecks rows, and loads the tables that have no log."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from threading import Event as Flag

from messina.clients.postgres.connection import Connection, Reconnecting
from messina.clients.scylla.raw import SharedSource
from messina.config.live import LiveSettings
from messina.config.pipeline import TableSettings
from messina.config.settings import need
from messina.core.service import run_together
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline import evolution
from messina.pipeline.jobs import serve_tables
from messina.pipeline.scan import ranges, rechecks
from messina.pipeline.scan.loader import Loader
from messina.pipeline.state import backfills, loads, migrate

_IDLE_SECONDS = {"backfill": 1.0, "recheck": 1.0, "load": 0.3}


def serve(live: LiveSettings, stop: Flag) -> None:
    settings = live.current
    postgres = need(settings.postgres, "postgres")
    pacing = ranges.ScanPacing(settings)

    def read_a_range(connection: Reconnecting, declared: TableSettings) -> bool:
        name = declared.name
        with connection.use() as db:
            if not (part := backfills.claim(db, name)):
                return False
            table, until = _current_table(db, source, name), live.stop_of(declared, stop)
            has_begun = ranges.read_range(db, source.session(), table, part, pacing, until)
            backfills.release(db, name, part.first_token)
        return has_begun

    def recheck(connection: Reconnecting, declared: TableSettings) -> bool:
        name = declared.name
        with connection.use() as db:
            if not (due := rechecks.due_shapes(db, name, pacing.confidence)):
                return False
            with loads.turn(db, name) if declared.is_compared else nullcontext(True) as is_ours:
                if not is_ours:
                    return False
                for kind in due:
                    shape = _current_table(db, source, name).shape(static=kind.static)
                    rechecks.recheck_batch(db, source.session(), shape, pacing.confidence)
        return True

    def load(connection: Reconnecting, declared: TableSettings) -> bool:
        with connection.use() as db, loads.turn(db, declared.name) as is_ours:
            if is_ours:
                migrate.require_current(db)
                Loader(postgres, source, pacing, live.stop_of(declared, stop)).load_if_due(
                    db, declared
                )
        return False

    def job(
        name: str, turn: Callable[[Reconnecting, TableSettings], bool], *, compared: set[bool]
    ) -> None:
        work = partial(turn, Reconnecting(postgres))
        serve_tables(
            name, live, work, _IDLE_SECONDS[name], stop, lambda t: t.is_compared in compared
        )

    scans = [
        partial(job, "backfill", read_a_range, compared={False}),
        partial(job, "load", load, compared={True}),
    ]
    rechecking = partial(job, "recheck", recheck, compared={False, True})
    with SharedSource(need(settings.scylla, "scylla")) as source:
        run_together([rechecking, *scans * settings.backfill.ranges_at_once], stop)


def _current_table(db: Connection, source: SharedSource, name: TableName) -> Table:
    migrate.require_current(db)
    return evolution.follow(db, source.session().cql, name)
