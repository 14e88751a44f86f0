"""The verifications on record, wherever they are kept."""

from messina.backup.repository import verifications as in_repository
from messina.backup.repository.repository import Repository
from messina.clients.postgres.connection import Connection
from messina.config.settings import Settings
from messina.model.verification import Verification
from messina.pipeline.state import verifications as in_postgres
from messina.pipeline.state.migrate import database


def read(settings: Settings, damage: list[str] | None = None) -> list[Verification]:
    """Oldest first. A damaged record is left out, and named in `damage`."""
    found: list[Verification] = []
    if settings.postgres:
        with database(settings) as db:
            found += in_postgres.read_all(db)
    if settings.backup and (repository := Repository.open(settings)).keyring.exists:
        sound, damaged = in_repository.read_all(repository)
        found += sound
        if damage is not None:
            damage += damaged
    return sorted({record.id: record for record in found}.values(), key=lambda r: r.started_at)


def copy_to_repository(db: Connection, repository: Repository) -> None:
    """So that they outlast a restore of PostgreSQL."""
    for record in in_repository.lacking(repository, in_postgres.read_all(db)):
        in_repository.save(repository, record)
