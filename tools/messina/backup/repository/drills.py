"""The record of each drill."""

from datetime import datetime
from typing import Any, Literal

from messina.backup.repository.documents import Document, Part
from messina.backup.repository.repository import Repository
from messina.clients.s3.store import PutOptions

FOLDER = "drills"

Verdict = Literal["passed", "inconclusive", "failed"]


class TableDrill(Part):
    table: str
    verdict: Verdict
    reason: str = ""
    backup: str | None = None
    point_reached: datetime | None = None
    recovery_seconds: float | None = None
    data_loss_seconds: float | None = None
    """How far behind the bucket was when the drill began: what a disaster then would have cost."""
    rows_checked: int = 0
    excused: int = 0
    wrong: int = 0
    examples: tuple[dict[str, Any], ...] = ()
    """Keys of wrong rows. They are shown, and not stored."""
    columns: tuple[str, ...] = ()

    @property
    def wrong_percent(self) -> float:
        return 100 * self.wrong / max(self.rows_checked, 1)


class Drill(Document):
    id: str
    started_at: datetime
    verdict: Verdict
    critical: bool
    """So much is wrong that someone should be woken."""
    tables: tuple[TableDrill, ...]
    ended_at: datetime | None = None
    operator: str = ""
    host: str = ""
    version: str = ""
    cluster: str = ""
    restored_on: tuple[str, ...] = ()
    """The nodes that held the copies. The first release kept none of these six."""


def save(repository: Repository, drill: Drill) -> None:
    """The record is for ever, so a key in it would outlast its erasure."""
    tables = tuple(table.model_copy(update={"examples": ()}) for table in drill.tables)
    kept = drill.model_copy(update={"tables": tables})
    repository.write(f"{FOLDER}/{drill.id}.json", kept, PutOptions(repository.lock_end()))


def forget_keys(repository: Repository) -> None:
    """Those that the first release stored."""
    for drill in repository.read_each(Drill, FOLDER).values():
        if isinstance(drill, Drill) and any(table.examples for table in drill.tables):
            save(repository, drill)


def latest(repository: Repository) -> Drill | None:
    names = repository.names(FOLDER)
    return repository.read(Drill, f"{FOLDER}/{names[0]}.json") if names else None
