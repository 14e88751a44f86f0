"""The backfill service: serves the requests to read ranges and to recheck rows."""

from functools import partial
from threading import Event as Flag

from messina.backfill import ranges, rechecks
from messina.config.settings import Settings, need
from messina.model.names import TableName
from messina.model.table import Table
from messina.postgres.connection import Connection, Reconnecting
from messina.scylla.raw import SharedSource
from messina.scylla.schema import read_table
from messina.stage import backfills, catalog, migrate
from messina.stage.rota import run_together, take_turns

_RANGES_AT_ONCE = 2
_IDLE_SECONDS = 0.5


def serve(settings: Settings, stop: Flag) -> None:
    postgres = need(settings.postgres, "postgres")
    confidence = settings.capture.confidence_window

    def current_table(db: Connection, name: TableName) -> Table:
        migrate.require_current(db)
        table = read_table(source.session().cql, name)
        catalog.follow(db, table)
        return table

    def read_a_range(connection: Reconnecting, name: TableName) -> bool:
        with connection.use() as db:
            if part := backfills.claim(db, name):
                table = current_table(db, name)
                ranges.read_range(db, source.session(), table, part, confidence, stop)
                backfills.release(db, name, part.first_token)
        return part is not None

    def recheck(connection: Reconnecting, name: TableName) -> bool:
        with connection.use() as db:
            if due := rechecks.any_due(db, name, confidence):
                for shape in current_table(db, name).shapes:
                    rechecks.recheck_batch(db, source.session(), shape, confidence)
        return due

    names = [table.name for table in settings.tables]
    turns = [("recheck", recheck), *[("backfill", read_a_range)] * _RANGES_AT_ONCE]
    with SharedSource(need(settings.scylla, "scylla")) as source:
        jobs = [
            partial(
                take_turns,
                job,
                postgres,
                names,
                partial(turn, Reconnecting(postgres)),
                _IDLE_SECONDS,
                stop,
            )
            for job, turn in turns
        ]
        run_together(jobs, stop)
