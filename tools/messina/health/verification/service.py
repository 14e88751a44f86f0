"""The archive's other job: copying seals and records from PostgreSQL to the repository."""

from collections.abc import Callable
from functools import cache, partial
from threading import Event as Flag

from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import Connection, Reconnecting
from messina.config.settings import Settings, need
from messina.core.service import Job, take_turns
from messina.health.evidence import in_postgres
from messina.health.verification import records, seal_copies
from messina.pipeline.state import migrate

_ROUNDS_BETWEEN_RECORDS = 10


def serve(settings: Settings, stop: Flag) -> None:
    postgres = Reconnecting(need(settings.postgres, "postgres"))
    interval = need(settings.backup, "backup").event_interval
    repository = cache(partial(Repository.open, settings))

    def turn(copy: Callable[[Connection, Repository], None], pause: float) -> float:
        with postgres.use() as db:
            migrate.require_current(db)
            copy(db, repository())
        return pause

    turns = {
        Job("copying the seal", table.name, retry_seconds=interval): partial(
            turn, partial(seal_copies.update, name=table.name), interval
        )
        for table in settings.tables
    }
    turns[Job("copying verifications", retry_seconds=interval)] = partial(
        turn, records.copy_to_repository, interval * _ROUNDS_BETWEEN_RECORDS
    )
    turns[Job("copying evidence", retry_seconds=interval)] = partial(
        turn, in_postgres.copy_to_repository, interval * _ROUNDS_BETWEEN_RECORDS
    )
    take_turns(turns, stop)
