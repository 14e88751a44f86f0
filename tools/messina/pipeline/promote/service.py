"""Promote: the only service that writes to replica and history."""

from collections.abc import Callable
from functools import partial
from threading import Event as Flag

from messina.clients.kafka.checkpoints import CheckpointReader
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.progress import Progress
from messina.config.settings import Settings, need
from messina.core.service import Job, Turn, run_together, take_turns
from messina.model.names import TableName
from messina.pipeline.jobs import idle_pause, serve_tables, table_job
from messina.pipeline.promote import sinks
from messina.pipeline.promote.continuity import Continuity
from messina.pipeline.promote.first_seal import seal_if_inherited
from messina.pipeline.promote.watermark import PendingCheckpoints
from messina.pipeline.promote.worker import Sessions, TableWorker
from messina.pipeline.state import housekeeping, migrate

_SPARE_THREADS = 6
"""Besides the writers of the busiest table, so that a few slow ones hold up no other."""
_IDLE_SECONDS = 0.1
_SINK_CHECK_SECONDS = 5.0
_HOUSEKEEPING_SECONDS = 300.0


def serve(settings: Settings, stop: Flag) -> None:
    postgres, kafka = need(settings.postgres, "postgres"), need(settings.kafka, "kafka")
    checkpoints, progress = PendingCheckpoints(), Progress(kafka)
    following = Job("reading checkpoints")

    def follow_checkpoints() -> None:
        with CheckpointReader(kafka) as reader:
            while not stop.is_set():
                for part, checkpoint in reader.poll(0.2):
                    checkpoints.add(part, checkpoint)
                    progress.add(part, checkpoint)
                    following.progressed()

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
        partial(Job("telling consumers of progress").repeat, progress.publish, stop),
        partial(Job("housekeeping").repeat, keep_house, stop),
        partial(_promote, settings, checkpoints, stop),
    ]
    run_together([*loops, restart_sinks] if settings.connect else loops, stop)


def _promote(settings: Settings, checkpoints: PendingCheckpoints, stop: Flag) -> None:
    postgres = need(settings.postgres, "postgres")
    pause = idle_pause(_IDLE_SECONDS, len(settings.tables) // 2)
    sessions, continuity = Sessions(postgres), Continuity(settings)

    def paced(turn: Callable[[], bool]) -> Turn:
        return lambda: 0 if turn() else pause

    turns = {}
    for table in settings.tables:
        worker = TableWorker(settings, table, sessions, checkpoints, continuity)
        turns[table_job("promote", postgres, table.name)] = paced(worker.turn)
        for _ in range(1, table.writers):
            turns[Job("promote", table.name)] = paced(worker.extra_turn)
    most = max((table.writers for table in settings.tables), default=0)
    take_turns(turns, stop, threads=most + _SPARE_THREADS)
