"""Promote: the only service that writes to replica and history."""

from collections.abc import Callable, Sequence
from functools import partial
from threading import Event as Flag

from messina.clients.kafka.checkpoints import CheckpointReader
from messina.clients.kafka.connect import Connect
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.core.service import Job, run_together
from messina.model.names import TableName
from messina.pipeline.jobs import serve_tables
from messina.pipeline.promote import sinks
from messina.pipeline.promote.first_seal import seal_if_inherited
from messina.pipeline.promote.watermark import PendingCheckpoints
from messina.pipeline.promote.worker import TableWorker
from messina.pipeline.state import housekeeping, migrate

_WORKERS = 2
_IDLE_SECONDS = 0.1
_SINK_CHECK_SECONDS = 5.0
_HOUSEKEEPING_SECONDS = 300.0


def serve(settings: Settings, stop: Flag) -> None:
    postgres, kafka = need(settings.postgres, "postgres"), need(settings.kafka, "kafka")
    checkpoints = PendingCheckpoints()
    following = Job("reading checkpoints")

    def follow_checkpoints() -> None:
        with CheckpointReader(kafka) as reader:
            while not stop.is_set():
                for part, checkpoint in reader.poll(0.2):
                    checkpoints.add(part, checkpoint)
                    following.progressed()

    def promote(tables: Sequence[TableSettings]) -> None:
        worker = TableWorker(settings, tables, checkpoints)
        serve_tables("promote", postgres, worker.slices, worker.turn, _IDLE_SECONDS, stop)

    def restart_sinks() -> None:
        with Connect(need(settings.connect, "connect")) as connect:
            names = [table.name for table in settings.tables if not table.is_compared]
            restart = sinks.SinkRestarter(settings, connect).turn
            serve_tables("sink", postgres, names, restart, _SINK_CHECK_SECONDS, stop)

    def keep_house() -> float:
        with migrate.database(settings) as db:
            return 0 if housekeeping.purge(db, settings) else _HOUSEKEEPING_SECONDS

    def seal_inherited() -> None:
        """Once, so that removing a seal by hand does not get it made anew."""
        waiting = {table.name for table in settings.tables}

        def seal(name: TableName) -> bool:
            if name in waiting:
                with migrate.database(settings) as db:
                    seal_if_inherited(db, name)
                waiting.remove(name)
            return False

        serve_tables("seal", postgres, list(waiting), seal, _HOUSEKEEPING_SECONDS, stop)

    loops: list[Callable[[], None]] = [
        seal_inherited,
        partial(following.repeat, follow_checkpoints, stop),
        partial(Job("housekeeping").repeat, keep_house, stop),
    ]
    loops += [partial(promote, settings.tables[index::_WORKERS]) for index in range(_WORKERS)]
    run_together([*loops, restart_sinks] if settings.connect else loops, stop)
