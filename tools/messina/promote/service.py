"""The promote service: the only writer of replica and history."""

import time
from collections.abc import Sequence
from functools import partial
from threading import Event as Flag

from messina.config.pipeline import TableSettings
from messina.config.settings import Settings, need
from messina.kafka.checkpoints import CheckpointReader
from messina.kafka.connect import Connect
from messina.model import clock
from messina.model.checkpoint import Slice
from messina.model.names import TableName
from messina.postgres.connection import Connection, Reconnecting
from messina.promote import sinks
from messina.promote.batch import BATCH_ROWS, Promoter
from messina.promote.prune import prune
from messina.promote.watermark import PendingCheckpoints
from messina.stage import migrate
from messina.stage.rota import run_together, take_turns
from messina.stage.supervision import Supervisor

_WORKERS = 2
_IDLE_SECONDS = 0.2
_SINK_CHECK_SECONDS = 5.0
_PRUNE_SECONDS = 60.0
_JOURNAL_KEEPS = 24 * 3600 * clock.SECOND


def serve(settings: Settings, stop: Flag) -> None:
    postgres, kafka = need(settings.postgres, "postgres"), need(settings.kafka, "kafka")
    checkpoints = PendingCheckpoints()
    following = Supervisor("reading checkpoints", postgres)

    def follow_checkpoints() -> None:
        with CheckpointReader(kafka) as reader:
            while not stop.is_set():
                for part, checkpoint in reader.poll(0.2):
                    checkpoints.add(part, checkpoint)
                    following.progressed()

    def promote(tables: Sequence[TableSettings]) -> None:
        worker = _Worker(Reconnecting(postgres), tables, checkpoints)
        take_turns("promote", postgres, worker.slices, worker.turn, _IDLE_SECONDS, stop)

    def heal_sinks() -> None:
        with Connect(need(settings.connect, "connect")) as connect:
            names = [table.name for table in settings.tables]
            heal = partial(sinks.heal, connect)
            take_turns("sink", postgres, names, heal, _SINK_CHECK_SECONDS, stop)

    jobs = [partial(following.run, follow_checkpoints, stop)]
    jobs += [partial(promote, settings.tables[index::_WORKERS]) for index in range(_WORKERS)]
    run_together([*jobs, heal_sinks] if settings.connect else jobs, stop)


class _Worker:
    def __init__(
        self, postgres: Reconnecting, tables: Sequence[TableSettings], pending: PendingCheckpoints
    ) -> None:
        self.slices = {
            t.name: [Slice(t.name, i, t.slices) for i in range(t.slices)] for t in tables
        }
        self._postgres = postgres
        self._pending = pending
        self._db: Connection | None = None
        self._promoters: dict[TableName, Promoter] = {}
        self._prune_due = dict.fromkeys(self.slices, 0.0)

    def turn(self, name: TableName) -> bool:
        with self._postgres.use() as db:
            if db is not self._db:
                migrate.require_current(db)
                self._db, self._promoters = (
                    db,
                    {table: Promoter(db, table) for table in self.slices},
                )
            promoter = self._promoters[name]
            if promoter.promote_batch() == BATCH_ROWS:
                return True
            watermark, promoted = promoter.position()
            reached = self._pending.watermark(self.slices[name], promoted)
            if reached is not None and reached > watermark:
                promoter.reach(reached)
            if time.monotonic() > self._prune_due[name]:
                if prune(db, name, watermark - _JOURNAL_KEEPS):
                    return True
                self._prune_due[name] = time.monotonic() + _PRUNE_SECONDS
        return False
