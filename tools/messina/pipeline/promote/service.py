"""The promote service: the only writer of replica and history."""

from collections.abc import Sequence
from functools import partial
from threading import Event as Flag

from messina.clients.kafka.checkpoints import CheckpointReader
from messina.clients.kafka.connect import Connect
from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.pipeline.promote import sinks
from messina.pipeline.promote.watermark import PendingCheckpoints
from messina.pipeline.promote.worker import TableWorker
from messina.pipeline.rota import run_together, take_turns
from messina.pipeline.state import housekeeping, migrate
from messina.pipeline.supervision import Supervisor

_WORKERS = 2
_IDLE_SECONDS = 0.1
_SINK_CHECK_SECONDS = 5.0
_HOUSEKEEPING_SECONDS = 300.0


def serve(settings: Settings, stop: Flag) -> None:
    postgres, kafka = need(settings.postgres, "postgres"), need(settings.kafka, "kafka")
    checkpoints = PendingCheckpoints()
    following = Supervisor("reading checkpoints", postgres)
    purging = Supervisor("housekeeping", postgres)

    def follow_checkpoints() -> None:
        with CheckpointReader(kafka) as reader:
            while not stop.is_set():
                for part, checkpoint in reader.poll(0.2):
                    checkpoints.add(part, checkpoint)
                    following.progressed()

    def promote(tables: Sequence[TableSettings]) -> None:
        worker = TableWorker(settings, tables, checkpoints)
        take_turns("promote", postgres, worker.slices, worker.turn, _IDLE_SECONDS, stop)

    def heal_sinks() -> None:
        with Connect(need(settings.connect, "connect")) as connect:
            names = [table.name for table in settings.tables if not table.is_compared]
            heal = sinks.SinkRestarter(settings, connect).turn
            take_turns("sink", postgres, names, heal, _SINK_CHECK_SECONDS, stop)

    def keep_house() -> None:
        while not stop.is_set():
            with migrate.database(settings) as db:
                more = housekeeping.purge(db, settings)
            purging.progressed()
            stop.wait(0 if more else _HOUSEKEEPING_SECONDS)

    jobs = [
        partial(following.run, follow_checkpoints, stop),
        partial(purging.run, keep_house, stop),
    ]
    jobs += [partial(promote, settings.tables[index::_WORKERS]) for index in range(_WORKERS)]
    run_together([*jobs, heal_sinks] if settings.connect else jobs, stop)
