"""Verifying history and PostgreSQL's backups, and recording the result."""

from functools import partial

from messina.backup.repository.documents import now
from messina.backup.repository.verifications import ended
from messina.clients.postgres.verification import find_damage
from messina.config.settings import Settings
from messina.core.errors import every_one
from messina.health.doctor import history_checks
from messina.health.verification import seal_copies
from messina.model.names import TableName
from messina.model.verification import Verification
from messina.pipeline.state import verifications
from messina.pipeline.state.migrate import database


def verify_history(settings: Settings, names: list[TableName]) -> list[Verification]:
    """A table that cannot be read does not keep the others from being verified."""
    found: list[Verification] = []

    def verify(name: TableName) -> None:
        began = now()
        with database(settings) as db:
            checks = history_checks.check(db, name, deep=True, is_routine=True)
            checks += seal_copies.checks(settings, db, name)
            # Only their names: what a check found can quote a row's key.
            failed = [check.name for check in checks if not check.ok]
            found.append(ended("history", str(name), began, failed))
            verifications.save(db, found[-1])

    every_one(*(partial(verify, name) for name in names))
    return found


def verify_postgres_backups(settings: Settings) -> Verification:
    """On PostgreSQL's host. Without a pipeline there is no cdc_metadata to record it in."""
    began = now()
    found = ended("postgres-backup", "messina", began, find_damage())
    if settings.postgres:
        with database(settings) as db:
            verifications.save(db, found)
    return found
