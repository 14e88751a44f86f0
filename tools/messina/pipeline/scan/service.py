"""The scan service: reads ranges, rechecks rows, and loads the tables that have no log."""

from contextlib import nullcontext
from functools import partial
from threading import Event as Flag

from messina.clients.postgres.connection import Connection, Reconnecting
from messina.clients.scylla.raw import SharedSource
from messina.config.settings import Settings, need
from messina.core.service import run_together
from messina.model.names import TableName
from messina.model.table import Table
from messina.pipeline import evolution
from messina.pipeline.jobs import serve_tables
from messina.pipeline.scan import ranges, rechecks
from messina.pipeline.scan.loader import Loader
from messina.pipeline.state import backfills, loads, migrate

_IDLE_SECONDS = {"backfill": 1.0, "recheck": 1.0, "load": 0.3}


def serve(settings: Settings, stop: Flag) -> None:
    postgres = need(settings.postgres, "postgres")
    pacing = ranges.ScanPacing(settings)

    def current_table(db: Connection, name: TableName) -> Table:
        migrate.require_current(db)
        return evolution.follow(db, source.session().cql, name)

    def read_a_range(connection: Reconnecting, name: TableName) -> bool:
        with connection.use() as db:
            if not (part := backfills.claim(db, name)):
                return False
            table = current_table(db, name)
            has_begun = ranges.read_range(db, source.session(), table, part, pacing, stop)
            backfills.release(db, name, part.first_token)
        return has_begun

    def recheck(connection: Reconnecting, name: TableName) -> bool:
        with connection.use() as db:
            if not (due := rechecks.due_shapes(db, name, pacing.confidence)):
                return False
            with loads.turn(db, name) if name in compared else nullcontext(True) as is_ours:
                if not is_ours:
                    return False
                for kind in due:
                    shape = current_table(db, name).shape(static=kind.static)
                    rechecks.recheck_batch(db, source.session(), shape, pacing.confidence)
        return True

    def load(connection: Reconnecting, name: TableName) -> bool:
        with connection.use() as db, loads.turn(db, name) as is_ours:
            if is_ours:
                migrate.require_current(db)
                Loader(postgres, source, pacing, stop).load_if_due(db, settings.table(name))
        return False

    logged = [table.name for table in settings.tables if not table.is_compared]
    compared = [table.name for table in settings.tables if table.is_compared]
    turns = [("backfill", read_a_range, logged), ("load", load, compared)]
    turns = [("recheck", recheck, logged + compared), *turns * settings.backfill.ranges_at_once]
    with SharedSource(need(settings.scylla, "scylla")) as source:
        jobs = [
            partial(
                serve_tables,
                job,
                postgres,
                names,
                partial(turn, Reconnecting(postgres)),
                _IDLE_SECONDS[job],
                stop,
            )
            for job, turn, names in turns
        ]
        run_together(jobs, stop)
