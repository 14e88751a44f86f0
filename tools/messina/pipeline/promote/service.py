"""Promote: the only service that writes to replica and history."""

from collections.abc import Callable
from functools import partial
from threading import Event as Flag

from messina.clients.kafka.checkpoints import CheckpointReader
from messina.clients.kafka.connect import Connect
from messina.clients.kafka.progress import Progress
from messina.config.live import LiveSettings
from messina.config.pipeline import TableSettings
from messina.config.settings import need
from messina.core.service import Job, Turn, Turns, run_together, take_turns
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


def serve(live: LiveSettings, stop: Flag) -> None:
    settings = live.current
    kafka = need(settings.kafka, "kafka")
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
            restart = sinks.SinkRestarter(settings, connect).turn
            serve_tables(
                "sink", live, restart, _SINK_CHECK_SECONDS, stop, lambda t: not t.is_compared
            )

    def keep_house() -> float:
        with migrate.database(settings) as db:
            return 0 if housekeeping.purge(db, live.current) else _HOUSEKEEPING_SECONDS

    sealed: set[TableName] = set()

    def seal_inherited(table: TableSettings) -> bool:
        """Once, so that removing a seal by hand does not get it made anew."""
        if table.name not in sealed:
            with migrate.database(settings) as db:
                seal_if_inherited(db, table.name)
            sealed.add(table.name)
        return False

    # A new job for each list, which is due at once, and notes the tables that have left.
    house = live.derive(lambda _: {Job("housekeeping"): keep_house})
    loops: list[Callable[[], None]] = [
        partial(serve_tables, "seal", live, seal_inherited, _HOUSEKEEPING_SECONDS, stop),
        partial(following.repeat, follow_checkpoints, stop),
        partial(Job("telling consumers of progress").repeat, progress.publish, stop),
        partial(take_turns, house, stop),
        partial(_promote, live, checkpoints, stop),
    ]
    run_together([*loops, restart_sinks] if settings.connect else loops, stop)


def _promote(live: LiveSettings, checkpoints: PendingCheckpoints, stop: Flag) -> None:
    settings = live.current
    postgres = need(settings.postgres, "postgres")
    sessions, continuity = Sessions(postgres), Continuity(settings)

    def paced(turn: Callable[[], bool]) -> Turn:
        return lambda: 0 if turn() else idle_pause(_IDLE_SECONDS, len(live.current.tables) // 2)

    def writers_of(table: TableSettings) -> Turns:
        worker = TableWorker(settings, table, sessions, checkpoints, continuity)
        turns = {table_job("promote", postgres, table.name): paced(worker.turn)}
        for _ in range(1, table.writers):
            turns[Job("promote", table.name)] = paced(worker.extra_turn)
        return turns

    def threads() -> int:
        return max((table.writers for table in live.current.tables), default=0) + _SPARE_THREADS

    take_turns(live.for_each_table(writers_of), stop, threads)
