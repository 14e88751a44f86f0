"""One thing that was done or found. It is kept for ever, so it holds no value from a row."""

import secrets
import socket
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from messina import __version__
from messina.core import operator
from messina.model import clock

Kind = Literal[
    "reconciliation",
    "repair",
    "backup",
    "verification",
    "drill",
    "restore",
    "undo",
    "erasure",
    "removal",
    "gap",
]
Standing = Literal["fine", "undecided", "problem"]

UNFINISHED = "unfinished"
"""It is running, or was killed."""
_FINE = {"equal", "complete", "passed", "done", "planned"}
_UNDECIDED = {UNFINISHED, "inconclusive", "could not be checked"}


@dataclass(frozen=True, kw_only=True)
class Entry:
    id: str
    kind: Kind
    subject: str
    result: str
    started_at: datetime
    ended_at: datetime | None = None
    operator: str = ""
    host: str = ""
    version: str = ""
    """Each of these three is empty where it was not recorded."""
    details: Mapping[str, Any] = field(default_factory=dict)
    """As JSON. Never an error's text, which can quote a row."""

    @classmethod
    def begin(cls, kind: Kind, subject: str) -> "Entry":
        """For what this process is about to do."""
        now = clock.as_datetime(clock.now())
        return cls(
            id=f"{now:%Y%m%dT%H%M%S}.{now.microsecond // 1000:03}Z-{secrets.token_hex(4)}",
            kind=kind,
            subject=subject,
            result=UNFINISHED,
            started_at=now,
            operator=operator.name(),
            host=socket.gethostname(),
            version=__version__,
        )

    @property
    def standing(self) -> Standing:
        if self.result in _FINE:
            return "fine"
        return "undecided" if self.result in _UNDECIDED else "problem"
