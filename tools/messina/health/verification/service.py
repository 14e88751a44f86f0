"""The archive's other job: copying seals and records from PostgreSQL to the repository."""

from collections.abc import Callable
from functools import cache, partial
from threading import Event as Flag

from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import Connection, Reconnecting
from messina.config.live import LiveSettings
from messina.config.pipeline import TableSettings
from messina.config.settings import need
from messina.core.service import Job, Turns, take_turns
from messina.health.evidence import in_postgres
from messina.health.verification import records, seal_copies
from messina.pipeline.state import migrate

_ROUNDS_BETWEEN_RECORDS = 10


def serve(live: LiveSettings, stop: Flag) -> None:
    settings = live.current
    postgres = Reconnecting(need(settings.postgres, "postgres"))
    interval = need(settings.backup, "backup").event_interval
    repository = cache(partial(Repository.open, settings))

    def turn(copy: Callable[[Connection, Repository], None], pause: float) -> float:
        with postgres.use() as db:
            migrate.require_current(db)
            copy(db, repository())
        return pause

    def of_table(table: TableSettings) -> Turns:
        job = Job("copying the seal", table.name, retry_seconds=interval)
        return {job: partial(turn, partial(seal_copies.update, name=table.name), interval)}

    seals, seldom = live.for_each_table(of_table), interval * _ROUNDS_BETWEEN_RECORDS
    others: Turns = {
        Job(f"copying {what}", retry_seconds=interval): partial(turn, copy, seldom)
        for what, copy in (
            ("verifications", records.copy_to_repository),
            ("evidence", in_postgres.copy_to_repository),
        )
    }
    take_turns(live.derive(lambda _: {**seals(), **others}), stop)
