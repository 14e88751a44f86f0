"""The tables that a run must leave alone, because a restore has not finished with them."""

from collections.abc import Callable, Iterable
from concurrent import futures
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from threading import Thread

from messina.backup.repository import restores
from messina.backup.repository.repository import Repository
from messina.backup.unfinished import unfinished_restores
from messina.clients.scylla.cql import Cql
from messina.clients.scylla.schema import read_extensions
from messina.config.settings import load
from messina.core.errors import DataError, MessinaError
from messina.model.names import TableName

_PATIENCE_SECONDS = 20


@dataclass(frozen=True)
class Restoring:
    reasons: dict[TableName, str] = field(default_factory=dict)
    """Each with the next step. The views and indexes that a restore took off have one too."""
    doubt: str | None = None
    """Why the repository could not tell of every restore."""
    is_set_up: bool = True
    """False on a host's first run."""
    restored_at: dict[str, datetime] = field(default_factory=dict)
    """When each `keyspace.table` was last restored."""

    @classmethod
    def read(cls, path: str) -> "Restoring":
        """Through the settings that an earlier run left on this host. It never fails."""
        if not (config := Path(path)).exists():
            return cls(doubt=f"This host has no {config} yet", is_set_up=False)
        answer: futures.Future[Restoring] = futures.Future()

        def ask() -> None:
            try:
                answer.set_result(_ask(config))
            except MessinaError as error:
                answer.set_result(cls(doubt=error.cause))

        Thread(target=ask, daemon=True).start()
        try:
            return answer.result(_PATIENCE_SECONDS)
        except futures.TimeoutError:
            return cls(doubt="The backup repository did not answer in time")

    def awaiting(self, dropped: Iterable[TableName]) -> "Restoring":
        """With the tables that a pattern matched before they were dropped."""
        why = (
            "ScyllaDB no longer has it, and it stays in the list so that it can be restored."
            " To let it go, add ,!{} to its pattern in messina_tables."
        )
        return replace(self, reasons={name: why.format(name) for name in dropped} | self.reasons)

    def suspicion(self, cql: Cql, name: TableName) -> str | None:
        """Without the repository, a table is judged by the options that a restore loads it with."""
        if self.doubt is None:
            return None
        options = read_extensions(cql, name)
        is_logged = options.get("cdc", {}).get("enabled", "").lower() in ("true", "1")
        if is_logged or options.get("tombstone_gc", {}).get("mode") != "disabled":
            return None
        return (
            f"{name} has CDC and tombstone collection off, as during a restore, and Messina cannot"
            f" tell whether one is unfinished: {' '.join(self.doubt.split()).rstrip('.')}. Run this"
            " again once `messina status` shows the backups."
        )


NOTHING = Restoring()
Warn = Callable[[str], None]


def left_alone(name: TableName, reason: str) -> str:
    return f"{name} is left as it is. {reason}"


def _ask(config: Path) -> Restoring:
    settings = load(config)
    if not settings.backup or not (repository := Repository.open(settings)).keyring.exists:
        return NOTHING
    reasons = {
        TableName.parse(found.table): str(found) for found in unfinished_restores(repository)
    }
    for record in restores.unfinished(repository) if reasons else ():
        name = TableName(*record.target.split("."))
        for row in record.put_back.derived if name in reasons else ():
            reasons[TableName(name.keyspace, row.name)] = reasons[name]
    found = repository.read_each(restores.RestoreRecord, restores.FOLDER).values()
    ends = sorted(
        (r.finished_at, r.target) for r in found if not isinstance(r, DataError) and r.finished_at
    )
    doubt = next((error.cause for error in found if isinstance(error, DataError)), None)
    return Restoring(reasons, doubt, restored_at={target: at for at, target in ends})
