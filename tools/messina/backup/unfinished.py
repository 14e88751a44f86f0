"""The restores that have begun to change a table, and have not finished."""

import re
from dataclasses import dataclass
from datetime import datetime

from messina.backup.cluster.lock import read_lock
from messina.backup.cluster.run_record import RunRecord
from messina.backup.repository import restores
from messina.backup.repository.documents import spell_time
from messina.backup.repository.repository import Repository
from messina.backup.repository.restores import RestoreRecord
from messina.model.names import TableName, spell

_RESTORED = re.compile(r"restore of (?:\S+ into )?(every keyspace|\S+)")


@dataclass(frozen=True)
class UnfinishedRestore:
    table: str
    """In CQL's spelling."""
    started_at: datetime
    command: str
    """Completes it."""
    is_running: bool

    @classmethod
    def of(cls, record: RestoreRecord, cluster: str, run: RunRecord | None) -> "UnfinishedRestore":
        """`run` is the one that holds the cluster's lock."""
        name = TableName(*record.target.split("."))
        restored = _RESTORED.match(run.purpose) if run else None
        ours = {str(name), f"{spell(name.keyspace)}.*", "every keyspace"}
        is_running = bool(restored and restored[1] in ours)
        return cls(str(name), record.started_at, record.completing_command(cluster), is_running)

    @property
    def cause(self) -> str:
        state = "is still running" if self.is_running else "was interrupted"
        return f"The restore of {self.table} that began at {spell_time(self.started_at)} {state}"

    @property
    def hint(self) -> str:
        if self.is_running:
            return "Wait for the restore to end. `messina recover watch` follows it."
        return f"Keep the table's writers stopped, and complete it with: {self.command}"

    def __str__(self) -> str:
        return f"{self.cause}. {self.hint}"


def unfinished_restores(repository: Repository) -> list[UnfinishedRestore]:
    # Reading a document would set a new repository up.
    if not (repository.keyring.exists and restores.unfinished(repository)):
        return []
    run = read_lock(repository).live
    # Read again, or one that has just ended would seem to have died.
    records = restores.unfinished(repository)
    return [UnfinishedRestore.of(record, repository.cluster, run) for record in records]
