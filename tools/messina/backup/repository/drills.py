"""The record of each drill."""

from datetime import datetime
from typing import Any, Literal

from messina.backup.repository.documents import Document, Part
from messina.backup.repository.repository import Repository
from messina.clients.s3.store import PutOptions

_FOLDER = "drills"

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


def save(repository: Repository, drill: Drill) -> None:
    repository.write(f"{_FOLDER}/{drill.id}.json", drill, PutOptions(repository.lock_end()))


def latest(repository: Repository) -> Drill | None:
    names = repository.names(_FOLDER)
    return repository.read(Drill, f"{_FOLDER}/{names[0]}.json") if names else None
