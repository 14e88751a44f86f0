"""Ending an unfinished restore without completing it."""

from messina.backup.cluster.lock import Lock
from messina.backup.repository import restores
from messina.backup.repository.documents import now
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord
from messina.config.settings import Settings
from messina.core.errors import MessinaError
from messina.model.names import TableName


def abandon_restore(settings: Settings, table: TableName, confirm: str | None) -> RestoreRecord:
    repository = Repository.open(settings)
    with Lock.take(repository, f"abandoning the restore of {table}").held():
        found = [r for r in restores.unfinished(repository) if r.target == table.dotted]
        if not found:
            raise MessinaError(f"No restore of {table} is unfinished", "See `messina status`.")
        if confirm != repository.cluster:
            raise MessinaError(
                f"This leaves {table} as it is, without any rows, options or views that it lacks",
                f"`{found[0].completing_command(repository.cluster)}` completes the restore. To"
                f" abandon it, add --confirm {repository.cluster}.",
            )
        ended = {"resumed_at": now(), "finished_at": now(), "abandoned": True}
        restores.save(repository, record := found[0].model_copy(update=ended))
    return record
