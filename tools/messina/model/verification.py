"""The record of one verification. It is kept for ever, so it holds no value from a row."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

Kind = Literal[
    "backup", "backup-older", "backup-sizes", "backup-copy", "history", "postgres-backup"
]
"""`backup` read every byte of the newest, and `backup-older` of another.

`backup-copy` is of the second copy, or of a monthly archive.
"""


@dataclass(frozen=True)
class Verification:
    id: str
    kind: Kind
    subject: str
    """A backup's id, a table, or pgBackRest's stanza."""
    started_at: datetime
    ended_at: datetime
    operator: str
    host: str
    version: str
    verdict: Literal["passed", "failed"]
    problems: tuple[str, ...]
